"""The settings of DDPG, TD3 and SAC."""

from typing import Any, ClassVar, Literal, Self

import pydantic

from kerasrl.settings.dqn import DQNSettings
from kerasrl.settings.off_policy import OffPolicySettings
from kerasrl.settings.schema import Real, Whole, setting, with_default

_HALF_RANGES = "half ranges of the action"


class ActorCriticSettings(OffPolicySettings):
    action_kinds = ("bounded",)
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "train_freq": 1}
    demos_defaults: ClassVar[dict[str, Any]] = {
        "average_rate": 0.002,
        "tau": 0.05,
        "prioritized": True,
    }
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = OffPolicySettings.special_defaults | {
        "own network": {"hidden": (128,)}
    }

    n_envs: Whole = with_default(OffPolicySettings, "n_envs", 8)
    learning_rate: Real = with_default(OffPolicySettings, "learning_rate", 1e-3)
    average_rate: Real = with_default(OffPolicySettings, "average_rate", 0.02)
    prioritized: bool = with_default(OffPolicySettings, "prioritized", False)
    pretrain_updates: Whole = with_default(OffPolicySettings, "pretrain_updates", 3_000)

    critic_learning_rate: Real | None = setting(
        None, "The critics' step size; `learning_rate` if unset.", gt=0
    )
    n_critics: Whole = setting(2, "Critics, of which the lowest counts.", ge=1, le=10, fixed=True)
    policy_delay: Whole = setting(2, "Updates of the critics for each of the actor.", ge=1)
    cloning_weight: Real = setting(
        20.0, "Weight of the cloning loss, times the demonstrations' share of all steps.", ge=0
    )
    hand_over_steps: Whole = setting(
        15_000, "After demonstrations, time for the critics to gain their say.", unit="steps", ge=0
    )

    @pydantic.model_validator(mode="after")
    def _critic_has_a_hidden_layer(self) -> Self:
        if not self.hidden:
            raise ValueError("hidden can't be empty: a critic needs a layer after the action.")
        return self


class DDPGSettings(ActorCriticSettings):
    agent_name = "DDPG"

    n_critics: Whole = with_default(ActorCriticSettings, "n_critics", 1)
    policy_delay: Whole = with_default(ActorCriticSettings, "policy_delay", 1)

    exploration: Literal["gaussian", "ornstein_uhlenbeck", "parameter_noise"] = setting(
        "ornstein_uhlenbeck", "How the agent explores.", fixed=True
    )
    action_noise: Real = setting(
        0.2,
        "Deviation of each step's noise, or of parameter noise's effect.",
        unit=_HALF_RANGES,
        ge=0,
    )
    noise_theta: Real = setting(
        0.15, "Share of Ornstein-Uhlenbeck noise that fades in each step.", gt=0, le=1
    )
    noise_hold: Whole = with_default(DQNSettings, "noise_hold", 1_000)
    target_policy_noise: Real = setting(
        0.0, "Deviation of the noise on the target's action.", unit=_HALF_RANGES, ge=0
    )
    target_noise_clip: Real = setting(0.5, "Largest such noise.", unit=_HALF_RANGES, ge=0)


class TD3Settings(DDPGSettings):
    agent_name = "TD3"

    n_critics: Whole = with_default(ActorCriticSettings, "n_critics", 2)
    policy_delay: Whole = with_default(ActorCriticSettings, "policy_delay", 2)
    target_policy_noise: Real = with_default(DDPGSettings, "target_policy_noise", 0.2)


class SACSettings(ActorCriticSettings):
    agent_name = "SAC"

    ent_coef: Real | Literal["auto"] = setting(
        "auto", "The temperature; `auto` tunes it to `target_entropy`.", unit="reward units"
    )
    target_entropy: Real | Literal["auto"] = setting(
        "auto", "The policy's entropy under that tuning; `auto` is -1 for each entry of the action."
    )

    @pydantic.field_validator("ent_coef", "target_entropy", mode="before")
    @classmethod
    def _plain_auto(cls, value: Any) -> Any:
        if str(value).startswith("auto_"):
            raise ValueError("should be a number, or auto, which takes no first value")
        return value

    @pydantic.field_validator("ent_coef")
    @classmethod
    def _not_negative(cls, value: Any) -> Any:
        if value != "auto" and value < 0:
            raise ValueError("should be at least 0, or auto")
        return value
