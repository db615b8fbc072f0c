"""The settings of every off-policy agent."""

import os
from collections.abc import Mapping
from typing import Any, Self

import pydantic

from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.schema import Real, Whole, setting


class OffPolicySettings(AgentSettings):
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
    reward_clip: Real | None = setting(
        None, "Learn from rewards cut to this size. Scores stay whole.", gt=0, fixed=True
    )

    target_network: bool = setting(True, "Bootstrap from a delayed copy of the network.")
    tau: Real = setting(
        0.025,
        "How far the target network moves each time; 1, a hard copy, if only the interval is set.",
        gt=0,
        le=1,
    )
    target_update_interval: Whole = setting(
        1,
        "Time between the target's moves, one update at the least; 1,000 if only tau=1 is set.",
        unit="steps",
        ge=1,
    )
    average_rate: Real = setting(
        0.005, "The trained agent is a moving average of the weights; 1 for none.", gt=0, le=1
    )

    prioritized: bool = setting(True, "Replay surprising transitions more often.", fixed=True)
    priority_alpha: Real = setting(0.4, "Exponent from TD error to priority.", ge=0, le=1)
    priority_beta: Real = setting(1.0, "First exponent of the importance weights.", ge=0, le=1)
    priority_beta_steps: Whole = setting(
        100_000, "Time for that exponent to rise to 1.", unit="steps", ge=0
    )
    priority_eps: Real = setting(0.1, "Added to each TD error's size.", unit="reward units", gt=0)

    demos: str | None = setting(
        None, "Demonstrations: a shipped name, a file or a folder.", fixed=True
    )
    pretrain_updates: Whole = setting(
        8_000, "Updates on demonstrations alone, before any step.", ge=0, fixed=True
    )
    pretrain_jitter: Real = setting(
        0.04, "Noise on observations in pre-training.", unit="standard deviations", ge=0
    )
    demo_fraction: Real = setting(0.5, "Largest share of a batch from demonstrations.", ge=0, le=1)
    demo_bonus: Whole = setting(
        2_000, "Demonstrations are sampled as if they were this much longer.", unit="steps", ge=0
    )
    demo_priority_eps: Real = setting(
        1.0, "`priority_eps` for demonstrations.", unit="reward units", gt=0
    )

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().defaults_given(values)
        if "target_update_interval" in values:
            defaults["tau"] = 1.0
        elif values.get("tau") == 1:
            defaults["target_update_interval"] = 1_000
        return defaults

    @pydantic.field_validator("demos", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @pydantic.model_validator(mode="after")
    def _room_for_each_copy(self) -> Self:
        if self.buffer_size < (least := (self.history + 3) * self.n_envs):
            raise ValueError(
                f"buffer_size={self.buffer_size} is too small for n_envs={self.n_envs}: "
                f"it must be at least {least}."
            )
        return self
