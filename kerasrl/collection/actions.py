"""Discrete, MultiDiscrete and MultiBinary actions as indices into a network's scores."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.errors import EnvError
from kerasrl.maths.actions import NumPy, best_action

CHOICE_SPACES = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
# Up to this many combinations each has its own score, so parts that interact are valued exactly.
MOST_COMBINATIONS = 128


class Actions:
    """An action has one or more parts, each a choice among `counts` values.

    Scores are [batch, combinations], and an index is one number. With too many combinations they
    are [batch, parts, largest count] (Tavakoli et al., 2018), and there is an index for each part.
    A mask has an entry for each value of each part, laid end to end.
    """

    stored_dtype = np.int32

    def __init__(self, space: Any) -> None:
        self.space, self._is_simple = space, isinstance(space, spaces.Discrete)
        if isinstance(space, spaces.MultiBinary):
            counts, starts = np.full(space.shape, 2), np.zeros(space.shape, np.int64)
        else:
            counts, starts = space.n if self._is_simple else space.nvec, space.start
        self.counts: list[int] = np.ravel(counts).tolist()
        self._starts = np.ravel(starts).astype(np.int64)
        self._is_index = self._is_simple and not self._starts[0] and space.dtype == np.int64
        self.mask_width = sum(self.counts)
        self._offsets = np.cumsum([0, *self.counts[:-1]])

        combinations = math.prod(self.counts)
        self.is_joint = len(self.counts) == 1 or combinations <= MOST_COMBINATIONS
        self.padding: np.ndarray | None = None  # where a part has no such value
        if self.is_joint:
            self.shape: tuple[int, ...] = (combinations,)
            self._values = np.stack(np.unravel_index(np.arange(combinations), self.counts), -1)
            self._entries = self._values + self._offsets
        else:
            self.shape = (len(self.counts), max(self.counts))
            is_padding = np.arange(self.shape[1]) >= np.array(self.counts)[:, None]
            self._entries = ~is_padding * (np.arange(self.shape[1]) + self._offsets[:, None])
            self.padding = is_padding if is_padding.any() else None

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return self.shape[:-1]

    def best(self, scores: Any, mask: Any, library: Any = NumPy) -> Any:
        """The allowed actions with the highest scores, as `to_env` gives them."""
        indices = best_action(scores, self.allowed(mask, library.gather), library)
        return self.to_env(indices, library)

    def to_env(self, indices: Any, library: Any = NumPy) -> Any:
        """A batch of actions in the space's own type, range and shape."""
        if self._is_simple:
            return (
                indices
                if self._is_index
                else library.cast(indices + self._starts, self.space.dtype)
            )
        values = library.gather(self._values, indices, axis=0) if self.is_joint else indices
        values = library.cast(values + self._starts, self.space.dtype)
        return library.reshape(values, (-1, *self.space.shape))

    def first(self, actions: np.ndarray) -> Any:
        """The first of a batch, as `env.step` takes it."""
        return int(actions[0]) if self._is_simple else actions[0]

    def from_env(self, actions: np.ndarray) -> np.ndarray:
        values = actions.reshape(len(actions), -1) - self._starts
        return np.ravel_multi_index(values.T, self.counts) if self.is_joint else values

    def allowed(self, mask: Any, take: Any = np.take) -> Any:
        """Which scores may be chosen, in their shape; None if all. `take` may be `tf.gather`."""
        if mask is None or self._is_simple:
            return mask if self.padding is None else ~self.padding
        if not self.is_joint:
            allowed = take(mask, self._entries, axis=1)
            return allowed if self.padding is None else allowed & ~self.padding
        allowed = True
        for entries in self._entries.T:
            allowed = take(mask, entries, axis=1) & allowed
        return allowed

    def permits(self, masks: np.ndarray, actions: np.ndarray) -> Any:
        entries = actions.reshape(len(actions), -1) - self._starts + self._offsets
        return np.take_along_axis(masks, entries, axis=1).all(axis=1)

    def leaves_a_choice(self, masks: np.ndarray) -> bool:
        return bool(np.logical_or.reduceat(masks, self._offsets, axis=1).all())

    def is_one_mask(self, mask: Any) -> bool:
        return np.ndim(self._laid_flat(mask)[0]) == 0

    def stack_masks(self, masks: Sequence[Any] | np.ndarray, n: int, origin: str) -> np.ndarray:
        """A copy of `masks` as booleans, [n, mask_width]. None allows everything."""
        if getattr(masks, "shape", None) != (n, self.mask_width):
            everything = [True] * self.mask_width
            masks = [everything if mask is None else self._laid_flat(mask) for mask in masks]
        try:
            stacked = np.array(masks, dtype=bool)
        except ValueError:
            raise EnvError(f"{origin} gave an action mask that doesn't fit {self.space}.") from None
        if stacked.shape != (n, self.mask_width):
            need = f"there are {self.mask_width} actions"
            if not self._is_simple:
                need = f"{self.space} needs {self.mask_width} entries: each value of each part"
            if isinstance(self.space, spaces.MultiBinary):
                need += ", or Gymnasium's int8 array"
            raise EnvError(
                f"{origin} gave an action mask of shape {stacked.shape[1:]}, but {need}."
            )
        return stacked

    def _laid_flat(self, mask: Any) -> Any:
        """Takes the forms of Gymnasium's `space.sample(mask)` too."""
        if self._is_simple or not hasattr(mask, "__len__"):
            return mask
        is_binary = isinstance(self.space, spaces.MultiBinary)
        if is_binary and getattr(mask, "shape", None) == self.space.shape and mask.dtype == np.int8:
            return np.stack([mask != 1, mask != 0], axis=-1).ravel()  # 0 off, 1 on, 2 either
        if [len(part) if hasattr(part, "__len__") else 0 for part in mask] == self.counts:
            return np.concatenate(mask)
        return mask
