"""What is measured. Every side imports this, so it needs no library of its own."""

from dataclasses import dataclass
from typing import Any

TIME_LIMIT = 300.0
# More than any side takes within the time limit.
STEP_BUDGET = 10_000_000


@dataclass(frozen=True)
class TimeToSolved:
    """Seconds until the judge passes the agent: our shipped config against RL Zoo's settings."""

    env: str
    config: str
    solved_at: float
    judge_every: int
    peer_hidden: tuple[int, ...]
    peer_exploration_steps: int
    peer_settings: dict[str, Any]


@dataclass(frozen=True)
class EqualSettings:
    """Environment steps a second after warm-up, with the same work on every side."""

    env: str
    hidden: tuple[int, ...]
    batch_size: int
    train_freq: int
    warm_up_steps: int
    timed_steps: int

    @property
    def is_atari(self) -> bool:
        return self.env.startswith("ALE/")

    @property
    def shared_settings(self) -> dict[str, Any]:
        return {
            "batch_size": self.batch_size,
            "train_freq": self.train_freq,
            "gradient_steps": 1,
            "learning_starts": 1_000,
            "buffer_size": 100_000,
            "learning_rate": 1e-3,
            "gamma": 0.99,
            "tau": 1.0,
            "target_update_interval": 256,
            # Held constant, so that every side runs its network on nearly every step.
            "exploration_initial_eps": 0.05,
            "exploration_final_eps": 0.05,
        }


WORKLOADS: dict[str, TimeToSolved | EqualSettings] = {
    "dqn_cartpole": TimeToSolved(
        env="CartPole-v1",
        config="cartpole/dqn",
        solved_at=475,
        judge_every=2_000,
        peer_hidden=(256, 256),
        peer_exploration_steps=8_000,
        peer_settings={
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
        peer_hidden=(256, 256),
        peer_exploration_steps=12_000,
        peer_settings={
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
    "dqn_small": EqualSettings(
        env="CartPole-v1",
        hidden=(64, 64),
        batch_size=32,
        train_freq=4,
        warm_up_steps=2_048,
        timed_steps=12_288,
    ),
    "dqn_wide": EqualSettings(
        env="LunarLander-v3",
        hidden=(256, 256),
        batch_size=128,
        train_freq=1,
        warm_up_steps=1_280,
        timed_steps=2_560,
    ),
    "dqn_atari": EqualSettings(
        env="ALE/Pong-v5",
        hidden=(512,),
        batch_size=32,
        train_freq=4,
        warm_up_steps=1_280,
        timed_steps=2_560,
    ),
}
