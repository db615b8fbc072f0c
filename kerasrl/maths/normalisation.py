"""The units that make learning independent of the scale of observations and rewards.

A unit is set by the first data that show one, and is 0 until then. After that it changes only
when the data outgrow it, and says by what ratio, so that weights can be rescaled to match.
"""

from typing import Any

import numpy as np

_OUTGROWN = 2.0
# The largest deviation of a feature, and the largest reward, when a unit is set.
_PEAK_FEATURE, _PEAK_REWARD = 10.0, 100.0


def _widened(
    unit: np.ndarray, needed: np.ndarray, slack: float = _OUTGROWN
) -> tuple[np.ndarray, np.ndarray | None]:
    """The new unit, and its ratio to the old (1 where there was none), or None if it stands."""
    outgrown = needed > slack * unit
    if not outgrown.any():
        return unit, None
    new = np.where(outgrown, needed, unit)
    return new, np.divide(new, unit, out=np.ones_like(new), where=unit > 0)


class FeatureScale:
    """Each feature's centre and spread. A feature that has never moved normalises to 0."""

    def __init__(self, size: int, slack: float | None = None) -> None:
        """A unit stands until the data need `slack` times as much, or twice."""
        self._slack = slack or _OUTGROWN
        self.centre: np.ndarray | None = None
        self.unit = np.zeros(size)

    def affine(self) -> tuple[np.ndarray, np.ndarray]:
        """(centre, gain), where normalised = (raw - centre) * gain."""
        if self.centre is None:
            return np.zeros_like(self.unit), np.ones_like(self.unit)
        gain = np.divide(1, self.unit, out=np.zeros_like(self.unit), where=self.unit > 1e-30)
        return self.centre, gain

    def cover(self, samples: np.ndarray) -> np.ndarray | None:
        """Widens to cover `samples`, [n, size]. Returns each unit's growth, or None if none."""
        by_feature = np.array(samples.T, np.float32, order="C")
        is_first = self.centre is None
        if self.centre is None:
            self.centre = by_feature.mean(axis=1, dtype=np.float64).astype(np.float32)
        by_feature -= self.centre[:, None]
        deviation = np.abs(by_feature, out=by_feature)
        peak = deviation.max(axis=1)
        # Dividing by the peak keeps the squares within float32.
        deviation /= np.where(peak > 0, peak, 1)[:, None]
        spread = np.sqrt(np.einsum("ij,ij->i", deviation, deviation) / len(samples))
        needed = peak * np.maximum(spread, 1 / _PEAK_FEATURE)
        self.unit, growth = _widened(self.unit, needed, self._slack)
        return np.ones_like(self.unit) if growth is None and is_first else growth

    def get_state(self) -> dict[str, Any]:
        return {"centre": self.centre, "unit": self.unit}

    def set_state(self, state: dict[str, Any]) -> None:
        self.centre, self.unit = state["centre"], state["unit"]


class RewardScale:
    """The reward unit: the mean absolute reward, or a hundredth of the largest if that is more."""

    def __init__(self) -> None:
        self._unit = np.zeros(())

    @property
    def unit(self) -> float:
        return float(self._unit) or 1.0

    def cover(self, rewards: np.ndarray) -> float | None:
        """Widens to cover `rewards`. Returns the unit's growth, or None if none."""
        sizes = np.abs(rewards, dtype=np.float64)
        self._unit, growth = _widened(
            self._unit, np.maximum(sizes.mean(), sizes.max() / _PEAK_REWARD)
        )
        return None if growth is None else float(growth)

    def get_state(self) -> float:
        return float(self._unit)

    def set_state(self, state: float) -> None:
        self._unit = np.array(state)
