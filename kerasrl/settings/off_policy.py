"""The settings of every off-policy agent."""

from typing import Any, ClassVar, Self

import pydantic

from kerasrl.settings.reinforcement import ReinforcementSettings
from kerasrl.settings.schema import Real, Whole, setting


class OffPolicySettings(ReinforcementSettings):
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = {
        "cnn": {"hidden": (128,), "batch_size": 32, "learning_rate": 1e-3, "updates_per_call": 8},
        "lstm": {"hidden": (64,), "batch_size": 64},
        "inception_lstm": {"hidden": (64,), "batch_size": 32, "updates_per_call": 8},
        "screen": {
            "filters": (32, 64, 64),
            "hidden": (512,),
            "batch_size": 32,
            "learning_rate": 2.5e-4,
            "updates_per_call": 2,
            "n_envs": 8,
        },
        **ReinforcementSettings.special_defaults,
    }

    buffer_size: Whole = setting(1_000_000, "Capacity of replay.", unit="steps", ge=2)
    learning_starts: Whole = setting(
        1_000, "Steps in replay before the first update from it.", unit="steps", ge=0
    )
    train_freq: Whole = setting(
        4, "`gradient_steps` updates fall due this often.", unit="steps", ge=1
    )
    gradient_steps: Whole = setting(1, "Updates for each `train_freq` steps.", ge=1)
    updates_per_call: Whole = setting(
        32, "Due updates wait until this many can run in one compiled call.", ge=1, le=4_096
    )
    n_step: Whole = setting(6, "Rewards summed before bootstrapping.", unit="steps", ge=1, le=1_000)

    target_network: bool = setting(True, "Bootstrap from a delayed copy of the network.")
    tau: Real = setting(0.025, "How far the target network moves each time.", gt=0, le=1)
    target_update_interval: Whole = setting(
        1, "Time between the target's moves, one update at the least.", unit="steps", ge=1
    )

    prioritized: bool = setting(True, "Replay surprising transitions more often.", fixed=True)
    priority_alpha: Real = setting(0.4, "Exponent from TD error to priority.", ge=0, le=1)
    priority_beta: Real = setting(1.0, "First exponent of the importance weights.", ge=0, le=1)
    priority_beta_steps: Whole = setting(
        100_000, "Time for that exponent to rise to 1.", unit="steps", ge=0
    )
    priority_eps: Real = setting(0.1, "Added to each TD error's size.", unit="reward units", gt=0)

    demo_fraction: Real = setting(0.5, "Largest share of a batch from demonstrations.", ge=0, le=1)
    demo_bonus: Whole = setting(
        2_000, "Demonstrations are sampled as if they were this much longer.", unit="steps", ge=0
    )
    demo_priority_eps: Real = setting(
        1.0, "`priority_eps` for demonstrations.", unit="reward units", gt=0
    )

    @pydantic.model_validator(mode="after")
    def _room_for_each_copy(self) -> Self:
        if self.buffer_size < (least := (self.history + 3) * self.n_envs):
            raise ValueError(
                f"buffer_size={self.buffer_size} is too small for n_envs={self.n_envs}: "
                f"it must be at least {least}."
            )
        return self
