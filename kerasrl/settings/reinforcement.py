"""The settings of every agent that learns from rewards."""

from typing import Any

import pydantic

from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.schema import Real, setting

_USUAL_CURIOSITY = 0.5


class ReinforcementSettings(AgentSettings):
    gamma: Real = setting(0.995, "Discount on each later step's reward.", ge=0, le=1)
    reward_clip: Real | None = setting(
        None, "Learn from rewards cut to this size. Scores stay whole.", gt=0, fixed=True
    )
    curiosity: Real = setting(
        0.0,
        f"Size of a bonus for steps whose outcome is hard to foresee; true is {_USUAL_CURIOSITY}.",
        unit="reward units",
        ge=0,
    )

    @pydantic.field_validator("curiosity", mode="wrap")
    @classmethod
    def _on_or_off(cls, value: Any, as_number: Any) -> Any:
        return as_number(_USUAL_CURIOSITY * value if isinstance(value, bool) else value)
