"""The settings of IQN."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import pydantic

from kerasrl.settings.dqn import DQfDSettings, DQNSettings
from kerasrl.settings.schema import Real, Whole, setting, with_default

_USUAL_LEVELS = {"cvar": 0.25, "wang": 0.75, "deviation": 1.0}


class IQNSettings(DQNSettings):
    agent_name = "IQN"

    risk: Literal["neutral", "cvar", "wang", "deviation"] = setting(
        "neutral", "What the agent maximises: the mean return, or a cautious measure of it."
    )
    risk_level: Real | None = setting(
        None,
        "cvar: the worst share of outcomes that counts (0.25). wang: the shift toward bad "
        "outcomes (0.75). deviation: how many are taken off the mean (1). "
        "Those two seek risk below 0.",
    )
    n_quantiles: Whole = setting(16, "Quantiles drawn for each side of an update.", ge=1, le=256)
    huber_delta: Real = with_default(DQNSettings, "huber_delta", 0.05)
    noise_weighting: bool = with_default(DQNSettings, "noise_weighting", False)

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any], suited: Mapping[str, Any]) -> dict[str, Any]:
        """With demonstrations, IQN explores and follows its target as DQfD does."""
        defaults = {}
        if values.get("demos") is not None:
            names = ("exploration_initial_eps", "exploration_final_eps", "tau")
            defaults = {name: DQfDSettings.model_fields[name].default for name in names}
        return defaults | super().defaults_given(values, suited)

    @property
    def level(self) -> float:
        return _USUAL_LEVELS.get(self.risk, 0.0) if self.risk_level is None else self.risk_level

    @pydantic.model_validator(mode="after")
    def _can_work_together(self) -> Self:
        if self.risk_level is not None and "risk" not in self.model_fields_set:
            raise ValueError("risk_level needs a risk: cvar, wang or deviation.")
        if self.risk == "cvar" and not 0 < self.level <= 1:
            raise ValueError(f"cvar's risk_level is above 0 and at most 1, not {self.level}.")
        if self.noise_weighting:
            raise ValueError("IQN has no noise_weighting: its quantile loss is already robust.")
        return self
