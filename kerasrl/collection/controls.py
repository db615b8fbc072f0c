"""Box actions as flat vectors in which each bounded entry runs from -1 to 1."""

from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.collection.actions import Actions
from kerasrl.maths.actions import NumPy

# Environments write "no bound" as the largest float as often as infinity.
_NO_BOUND = 1e18


class Controls:
    """An entry that lacks a bound keeps the environment's scale."""

    mask_width = 0
    stored_dtype = np.float32

    def __init__(self, space: spaces.Box) -> None:
        self.space = space
        self._low, self._high = (np.ravel(x).astype(np.float64) for x in (space.low, space.high))
        self.shape = self.stored_shape = self._low.shape
        self.has_low, self.has_high = self._low > -_NO_BOUND, self._high < _NO_BOUND
        high = np.where(self.has_high, self._high, np.where(self.has_low, self._low + 2, 1))
        low = np.where(self.has_low, self._low, high - 2)
        self.centre, self.reach = (low + high) / 2, (high - low) / 2
        self._bounds = self._low[None], self._high[None]
        self._float32_bounds = _inward(self._low, np.inf)[None], _inward(self._high, -np.inf)[None]

    @property
    def is_bounded(self) -> bool:
        return bool((self.has_low & self.has_high).all())

    def to_env(self, stored: np.ndarray) -> np.ndarray:
        """A batch of actions in the space's own type, range and shape."""
        return self._fitted(self.centre + self.reach * stored, self._bounds, NumPy)

    def best(self, scores: Any, mask: Any = None, library: Any = NumPy) -> Any:
        """The same from a model's output, which is in the environment's units already."""
        # LiteRT can't compute in float64, and a float32 space has no need to.
        is_narrow = library is not NumPy or self.space.dtype == np.float32
        bounds = self._float32_bounds if is_narrow else self._bounds
        return self._fitted(library.reshape(scores, (-1, *self.shape)), bounds, library)

    def _fitted(self, values: Any, bounds: tuple[np.ndarray, np.ndarray], library: Any) -> Any:
        values = library.minimum(library.maximum(values, bounds[0]), bounds[1])
        if self.space.dtype.kind != "f":
            values = library.round(values)
        return library.reshape(library.cast(values, self.space.dtype), (-1, *self.space.shape))

    def first(self, actions: np.ndarray) -> Any:
        return actions[0, ...]

    def from_env(self, actions: np.ndarray) -> np.ndarray:
        """Values past a bound are cut to it, as environments cut them."""
        values = actions.reshape(len(actions), -1).clip(self._low, self._high)
        return ((values - self.centre) / np.where(self.reach, self.reach, 1)).astype(np.float32)


def _inward(bound: np.ndarray, inside: float) -> np.ndarray:
    """The nearest float32 that isn't past `bound`."""
    with np.errstate(over="ignore"):
        near = bound.astype(np.float32)
        is_past = near < bound if inside > 0 else near > bound
        return np.where(is_past, np.nextafter(near, np.float32(inside)), near)


type AnyActions = Actions | Controls


def actions_of(space: Any) -> AnyActions:
    return Controls(space) if isinstance(space, spaces.Box) else Actions(space)
