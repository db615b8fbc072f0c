"""Windows of the last few observations, oldest first. An episode's first fills the start."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.collection.spaces import MASK, Frames, Layout, categories
from kerasrl.errors import EnvError


def repeated(space: Any, k: int) -> spaces.Space[Any]:
    """The space of `k` observations, with a leading axis on each leaf."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, repeated(inner, k)) for key, inner in space.spaces.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(repeated(inner, k) for inner in space.spaces)
    if isinstance(space, spaces.Box):
        low, high = np.stack([space.low] * k), np.stack([space.high] * k)
        return spaces.Box(low, high, dtype=low.dtype.type)
    if counted := categories(space):
        starts, counts = (np.stack([values] * k) for values in counted)
        return spaces.MultiDiscrete(counts, space.dtype, start=starts)
    return spaces.MultiBinary((k, *space.shape))


class WindowLayout(Layout):
    """What a network sees: one observation, or with `history` above 1 a window of them."""

    def __init__(self, steps: Layout, history: int) -> None:
        super().__init__(steps.space if history == 1 else repeated(steps.space, history))
        self.steps, self.history = steps, history
        pairs = zip(self.leaves, steps.leaves, strict=True)
        self.leaves = [leaf._replace(step_shape=step.step_shape) for leaf, step in pairs]

    def read(self, value: Any, origin: str) -> tuple[Frames, bool]:
        """A user's observation or window, or a batch of them, and whether it was a batch."""
        is_nested = bool(self.leaves[0].path)
        try:
            if self.history > 1 and is_nested and isinstance(value, list | deque):
                value = self.steps.nest(self.steps.stack(value, origin))
            if self.is_batch(value):
                return self.split(value, origin), True
            return self.stack([value], origin), False
        except EnvError as error:
            if self.history == 1:
                raise
            raise EnvError(
                f"{error} With history={self.history} it takes the last {self.history} "
                "observations, oldest first. `agent.policy()` keeps that window for you."
            ) from None


class Window:
    """Follows streams as they are played. `Store.observations` gives the same from replay."""

    def __init__(self, history: int) -> None:
        self._history = history
        self._frames: Frames = {}

    def push(self, frames: Frames, began: Sequence[int] = ()) -> Frames:
        """The windows that end in `frames`. At the first call every stream begins."""
        if self._history == 1:
            return frames
        previous, self._frames = self._frames, dict(frames)
        for name in frames.keys() - {MASK}:
            newest = frames[name][:, None]
            self._frames[name] = window = newest.repeat(self._history, axis=1)
            if previous:
                goes_on = np.delete(np.arange(len(window)), list(began))
                window[goes_on, :-1] = previous[name][goes_on, 1:]
        return self._frames
