"""The arrays behind demonstrations, and making them from a user's flat arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kerasrl.collection.spaces import MASK, Frames, Layout, concatenate_frames, select
from kerasrl.errors import DemonstrationsError


class Episodes(NamedTuple):
    """Episodes laid end to end. One of T steps has T + 1 rows in `frames`."""

    frames: Frames
    actions: np.ndarray
    rewards: np.ndarray  # NaN where none was recorded
    # One entry for each episode:
    lengths: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    has_last_observation: np.ndarray  # if not, that row is never bootstrapped from

    @property
    def step_rows(self) -> np.ndarray:
        """The row in `frames` of each step."""
        return np.arange(len(self.actions)) + np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def last_rows(self) -> np.ndarray:
        """The row in `frames` that follows each episode's last step."""
        return (self.lengths + 1).cumsum() - 1

    @property
    def has_unknown_end(self) -> np.ndarray:
        return ~(self.terminated | self.truncated)

    def check(self, layout: Layout) -> None:
        """Raises ValueError unless the arrays agree with one another and with the space."""
        lengths, steps = self.lengths, len(self.actions)
        if lengths.dtype.kind not in "iu" or lengths.ndim != 1 or not lengths.size:
            raise ValueError("it has no episodes")
        if lengths.min() < 1 or sum(lengths.tolist()) != steps or not self.actions.size:
            raise ValueError(f"the episodes' lengths don't add up to the {steps:,} actions")
        if (self.rewards.shape, self.rewards.dtype.kind) != ((steps,), "f"):
            raise ValueError("there isn't one reward for each action")
        if any((flags.shape, flags.dtype) != (lengths.shape, bool) for flags in self[4:]):
            raise ValueError("there isn't one set of end flags for each episode")
        if any(values.shape[:1] != (steps + len(lengths),) for values in self.frames.values()):
            raise ValueError("there isn't one observation for each action and each episode")
        if any(self.frames[x.name].shape[1:] != x.space.shape for x in layout.leaves):
            raise ValueError("the observations don't have the shape of their space")

    def pick(self, indices: np.ndarray) -> Episodes:
        def spans(sizes: np.ndarray) -> np.ndarray:
            chosen = sizes[indices]
            shift = sizes.cumsum()[indices] - chosen.cumsum()
            return np.arange(chosen.sum()) + np.repeat(shift, chosen)

        steps = spans(self.lengths)
        return Episodes(
            select(self.frames, spans(self.lengths + 1)),
            self.actions[steps],
            self.rewards[steps],
            *(values[indices] for values in self[3:]),
        )


def concatenate(parts: Sequence[Episodes]) -> Episodes:
    frames, *columns = zip(*parts, strict=True)
    return Episodes(concatenate_frames(frames), *map(np.concatenate, columns))


def from_flat_arrays(
    observations: Any, actions: Any, rewards: Any, terminated: Any, truncated: Any, masks: Any
) -> tuple[Episodes, spaces.Space[Any]]:
    """Returns the episodes, and an unbounded space with the observations' form."""
    actions = _numbers(actions, "actions").copy()
    steps = len(actions)
    rewards = np.full(steps, np.nan) if rewards is None else _column(rewards, "rewards", steps)
    terminated = checked_flags(terminated, "terminated", steps)
    truncated = checked_flags(truncated, "truncated", steps)
    is_last = terminated | truncated
    is_last[-1] = True
    last_steps = np.flatnonzero(is_last)
    lengths = np.diff(last_steps, prepend=-1)

    observations, space = with_space(observations)
    leaves = Layout(space).leaves
    frames = {x.name: x.of(observations).astype(x.space.dtype, copy=False) for x in leaves}
    if len({len(values) for values in frames.values()}) > 1:
        raise DemonstrationsError("The parts of the observations have different lengths.")
    if masks is not None:
        frames[MASK] = _numbers(masks, "masks").astype(bool)
    n_rows = {name: len(values) for name, values in frames.items()}
    for name, count in n_rows.items():
        if count not in (steps, steps + len(lengths)):
            raise DemonstrationsError(
                f"{name} has {count} rows for {steps} actions in {len(lengths)} episode(s). It "
                f"needs {steps}, or {steps + len(lengths)} with each episode's last observation."
            )
        if count == steps:
            frames[name] = frames[name].repeat(1 + is_last, axis=0)
            if name == MASK:
                frames[name][last_steps + 1 + np.arange(len(lengths))] = True
        else:
            frames[name] = frames[name].copy()
    has_last = all(count > steps for name, count in n_rows.items() if name != MASK)
    ends = terminated[last_steps], truncated[last_steps], np.full(len(lengths), has_last)
    return Episodes(frames, actions, rewards.astype(np.float64), lengths, *ends), space


def with_space(value: Any) -> tuple[Any, spaces.Space[Any]]:
    """A batch and its unbounded space: from an array, a dict or tuple, or a list of dicts."""
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        if any(row.keys() != value[0].keys() for row in value):
            raise DemonstrationsError("The observations don't all have the same keys.")
        value = {key: [row[key] for row in value] for key in value[0]}
    if isinstance(value, Mapping):
        pairs = {key: with_space(inner) for key, inner in value.items()}
        space = spaces.Dict({key: pair[1] for key, pair in pairs.items()})
        return {key: pair[0] for key, pair in pairs.items()}, space
    if isinstance(value, tuple):
        batches, inner = zip(*map(with_space, value), strict=True)
        return batches, spaces.Tuple(inner)
    array = _numbers(value, "observations")
    if array.dtype == bool:
        array = array.astype(np.uint8)
    info = None if array.dtype.kind == "f" else np.iinfo(array.dtype)
    low, high = (info.min, info.max) if info else (-np.inf, np.inf)
    return array, spaces.Box(low, high, array.shape[1:], array.dtype.type)


def _numbers(value: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:
        raise DemonstrationsError(f"The rows of {name} don't all have the same shape.") from None
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise DemonstrationsError(f"{name} must be an array of numbers, with a row for each step.")
    if not len(array):
        raise DemonstrationsError(f"{name} is empty: demonstrations need at least one step.")
    check_is_finite(array, name)
    return array


def check_is_finite(array: np.ndarray, name: str) -> None:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise DemonstrationsError(f"{name}{where} is {array[tuple(where)]}.")


def _column(value: Any, name: str, steps: int) -> np.ndarray:
    array = _numbers(value, name)
    if array.size != steps or len(array) != steps:
        raise DemonstrationsError(f"{name} has shape {array.shape}, but there are {steps} actions.")
    return array.reshape(steps)


def checked_flags(value: Any, name: str, steps: int) -> np.ndarray:
    flags = np.zeros(steps, bool) if value is None else _column(value, name, steps)
    if ((flags != 0) & (flags != 1)).any():
        raise DemonstrationsError(f"{name} must hold only true and false, or 1 and 0.")
    return flags.astype(bool)
