"""What is measured. Every side imports this, so it needs no library of its own."""

from dataclasses import dataclass, field
from typing import Any

TIME_LIMIT = 300.0
# More than any side takes within the time limit.
STEP_BUDGET = 10_000_000


@dataclass(frozen=True)
class TimeToSolved:
    """Seconds until the judge passes the agent: our shipped config against RL Zoo's settings."""

    env: str
    config: str  # for an untuned task, which has none, only the agent's name
    solved_at: float
    judge_every: int
    peer_settings: dict[str, Any] = field(default_factory=dict)
    peer_envs: int = 1
    peer_decay_steps: int | None = None  # the rate and the clip range fall to 0 over this long

    @property
    def agent(self) -> str:
        return self.config.rpartition("/")[2].upper()


@dataclass(frozen=True)
class EqualSettings:
    """Environment steps a second after warm-up, with the same work on every side."""

    agent: str
    env: str
    hidden: tuple[int, ...]
    settings: dict[str, Any]  # under the peers' names
    warm_up_steps: int
    timed_steps: int
    n_envs: int = 1

    @property
    def is_atari(self) -> bool:
        return self.env.startswith("ALE/")


@dataclass(frozen=True)
class Job:
    """One run of one side. `settings` is "tuned", "default", or for a peer "ours"."""

    side: str
    workload: str
    settings: str
    seed: int
    limit: float = TIME_LIMIT
    translated: dict[str, Any] = field(default_factory=dict)  # ours, under the peers' names

    @property
    def key(self) -> str:
        return f"{self.side} {self.workload} {self.settings} {self.seed}"


OFF_POLICY = {
    "gradient_steps": 1,
    "learning_starts": 1_000,
    "buffer_size": 100_000,
    "learning_rate": 1e-3,
    "gamma": 0.99,
}
DQN = OFF_POLICY | {
    "tau": 1.0,
    "target_update_interval": 256,
    # Held constant, so that every side runs its network on nearly every step.
    "exploration_initial_eps": 0.05,
    "exploration_final_eps": 0.05,
}
PPO = {"batch_size": 64, "learning_rate": 3e-4, "gamma": 0.99, "target_kl": None}

WORKLOADS: dict[str, TimeToSolved | EqualSettings] = {
    "dqn_cartpole": TimeToSolved(
        env="CartPole-v1",
        config="cartpole/dqn",
        solved_at=475,
        judge_every=2_000,
        peer_settings={
            "policy_kwargs": {"net_arch": [256, 256]},
            "exploration_fraction": 8_000 / STEP_BUDGET,
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "train_freq": 256,
            "gradient_steps": 128,
            "learning_starts": 1_000,
            "buffer_size": 100_000,
            "target_update_interval": 10,
            "exploration_final_eps": 0.04,
        },
    ),
    "dqn_lunar": TimeToSolved(
        env="LunarLander-v3",
        config="lunar_lander/dqn",
        solved_at=200,
        judge_every=10_000,
        peer_settings={
            "policy_kwargs": {"net_arch": [256, 256]},
            "exploration_fraction": 12_000 / STEP_BUDGET,
            "learning_rate": 6.3e-4,
            "batch_size": 128,
            "train_freq": 4,
            "gradient_steps": 4,
            "learning_starts": 0,
            "buffer_size": 50_000,
            "target_update_interval": 250,
            "exploration_final_eps": 0.1,
        },
    ),
    "ppo_cartpole": TimeToSolved(
        env="CartPole-v1",
        config="cartpole/ppo",
        solved_at=475,
        judge_every=2_000,
        peer_settings={
            "n_steps": 32,
            "batch_size": 256,
            "n_epochs": 20,
            "gamma": 0.98,
            "gae_lambda": 0.8,
            "learning_rate": 1e-3,
            "clip_range": 0.2,
        },
        peer_envs=8,
        peer_decay_steps=100_000,
    ),
    "ppo_lunar": TimeToSolved(
        env="LunarLander-v3",
        config="lunar_lander/ppo",
        solved_at=200,
        judge_every=10_000,
        peer_settings={
            "n_steps": 1_024,
            "batch_size": 64,
            "n_epochs": 4,
            "gamma": 0.999,
            "gae_lambda": 0.98,
            "ent_coef": 0.01,
        },
        peer_envs=16,
    ),
    "sac_pendulum": TimeToSolved(
        env="Pendulum-v1",
        config="pendulum/sac",
        solved_at=-200,
        judge_every=500,
        peer_settings={"learning_rate": 1e-3},
    ),
    # No default or config was tuned on these three.
    "ppo_balance": TimeToSolved("InvertedPendulum-v5", "ppo", solved_at=950, judge_every=2_000),
    "sac_double": TimeToSolved(
        "InvertedDoublePendulum-v5", "sac", solved_at=9_100, judge_every=2_000
    ),
    "sac_reacher": TimeToSolved("Reacher-v5", "sac", solved_at=-6, judge_every=2_000),
    "dqn_small": EqualSettings(
        agent="DQN",
        env="CartPole-v1",
        hidden=(64, 64),
        settings=DQN | {"batch_size": 32, "train_freq": 4},
        warm_up_steps=2_048,
        timed_steps=12_288,
    ),
    "dqn_wide": EqualSettings(
        agent="DQN",
        env="LunarLander-v3",
        hidden=(256, 256),
        settings=DQN | {"batch_size": 128, "train_freq": 1},
        warm_up_steps=1_280,
        timed_steps=2_560,
    ),
    "dqn_atari": EqualSettings(
        agent="DQN",
        env="ALE/Pong-v5",
        hidden=(512,),
        settings=DQN | {"batch_size": 32, "train_freq": 4},
        warm_up_steps=1_280,
        timed_steps=2_560,
    ),
    "ppo_small": EqualSettings(
        agent="PPO",
        env="CartPole-v1",
        hidden=(64, 64),
        settings=PPO | {"n_steps": 2_048, "n_epochs": 10},
        warm_up_steps=2_048,
        timed_steps=12_288,
    ),
    "ppo_vector": EqualSettings(
        agent="PPO",
        env="LunarLander-v3",
        hidden=(64, 64),
        settings=PPO | {"n_steps": 1_024, "n_epochs": 4},
        warm_up_steps=16_384,
        timed_steps=49_152,
        n_envs=16,
    ),
    "sac_wide": EqualSettings(
        agent="SAC",
        env="Pendulum-v1",
        hidden=(256, 256),
        settings=OFF_POLICY | {"batch_size": 256, "train_freq": 1, "tau": 0.005},
        warm_up_steps=1_152,
        timed_steps=1_024,
    ),
}
