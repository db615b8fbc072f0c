"""The settings of BC, PPO, A2C and REINFORCE."""

from typing import Any, ClassVar

from kerasrl.settings.agent import AgentSettings, Width
from kerasrl.settings.reinforcement import ReinforcementSettings
from kerasrl.settings.schema import Real, Whole, setting, with_default


class PolicySettings(AgentSettings):
    action_kinds = ("choices", "bounded", "unbounded")
    demos_defaults: ClassVar[dict[str, Any]] = {"log_std_init": -1.2}
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = {
        "cnn": {"hidden": (128,), "learning_rate": 1e-3},
        "lstm": {"hidden": (64,)},
        "inception_lstm": {"hidden": (64,)},
        "screen": {"filters": (32, 64, 64), "hidden": (512,), "learning_rate": 2.5e-4, "n_envs": 8},
        "Atari": {"history": 4, "n_envs": 8, "eval_freq": 100_000, "eval_episodes": 8},
        **AgentSettings.special_defaults,
    }

    log_std_init: Real = setting(
        -0.5,
        "Log of the first deviation of continuous actions.",
        unit="half ranges of the action",
        fixed=True,
    )
    validation_fraction: Real = setting(
        0.1, "Share of demonstrated episodes that cloning is judged on.", ge=0, lt=1, fixed=True
    )
    patience: Whole = setting(
        1_500, "Cloning stops when that hasn't improved for this long.", unit="updates", ge=1
    )


class BCSettings(PolicySettings):
    agent_name = "BC"
    needs_demos = True

    pretrain_updates: Whole = with_default(AgentSettings, "pretrain_updates", 20_000)


class OnPolicySettings(PolicySettings, ReinforcementSettings):
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = PolicySettings.special_defaults | {
        "Atari": PolicySettings.special_defaults["Atari"] | {"reward_clip": 1.0, "gamma": 0.99}
    }

    hidden: tuple[Width, ...] = with_default(AgentSettings, "hidden", (64, 64))
    learning_rate: Real = with_default(AgentSettings, "learning_rate", 1e-3)
    max_grad_norm: Real = with_default(AgentSettings, "max_grad_norm", 0.5)
    average_rate: Real = with_default(AgentSettings, "average_rate", 0.02)
    batch_size: Whole | None = setting(  # type: ignore[assignment]
        None, "Steps in an update; a whole rollout if unset.", ge=1, le=2**20
    )

    rollout_steps: Whole = setting(
        16, "Steps of each copy between rounds of learning.", ge=1, le=2**20
    )
    ent_coef: Real = setting(0.03, "Weight of the policy's entropy.", ge=0)
    vf_coef: Real = setting(0.5, "Weight of the value's squared error.", ge=0)
    normalize_advantage: bool = setting(True, "Standardise each rollout's advantages.")

    @property
    def rollout_size(self) -> int:
        return self.n_envs * self.rollout_steps


class A2CSettings(OnPolicySettings):
    agent_name = "A2C"
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "rollout_steps": 64}

    gae_lambda: Real = setting(
        0.95, "From 1-step advantages at 0 to whole returns at 1.", ge=0, le=1
    )


class PPOSettings(A2CSettings):
    agent_name = "PPO"
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "rollout_steps": 1_024}

    rollout_steps: Whole = with_default(OnPolicySettings, "rollout_steps", 128)
    batch_size: Whole = with_default(AgentSettings, "batch_size", 256)
    learning_rate: Real = with_default(AgentSettings, "learning_rate", 5e-4)
    ent_coef: Real = with_default(OnPolicySettings, "ent_coef", 0.01)
    n_epochs: Whole = setting(8, "Passes over each rollout.", ge=1, le=1_000)
    clip_range: Real = setting(0.2, "How far a chance may move, as a share, and gain.", gt=0)
    target_kl: Real | None = setting(
        None, "A rollout's updates stop once the policy has moved 1.5 times this far.", gt=0
    )


class REINFORCESettings(OnPolicySettings):
    agent_name = "REINFORCE"
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "rollout_steps": 1_024}

    rollout_steps: Whole = with_default(OnPolicySettings, "rollout_steps", 128)
    baseline: bool = setting(True, "Take a learnt value off each return.", fixed=True)
    longest_episode: Whole = setting(
        5_000, "A longer episode is learnt from in pieces.", unit="steps", ge=1, le=2**20
    )
