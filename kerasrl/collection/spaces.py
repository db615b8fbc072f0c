"""Observations as flat dictionaries of batched arrays, whatever their Gymnasium space."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kerasrl.errors import EnvError, NonFiniteError

# A batch of observations: one array for each leaf of the space, and MASK if actions are masked.
type Frames = dict[str, np.ndarray]
MASK = "mask"
ARRAY_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class Leaf(NamedTuple):
    name: str
    path: tuple[Any, ...]
    space: Any
    step_shape: tuple[int, ...]  # without any axis of history

    def of(self, value: Any) -> Any:
        for key in self.path:
            value = value[key]
        return value

    def input_name(self, index: int) -> str:
        """Keras wants the inputs in a dictionary to be named after their keys."""
        key = self.path[0] if len(self.path) == 1 else None
        return key if isinstance(key, str) and key.isidentifier() else f"observation.{index}"


def categories(space: spaces.Space[Any]) -> tuple[np.ndarray, np.ndarray] | None:
    """The first value and the number of values of each entry, if the space is categorical."""
    if isinstance(space, spaces.Discrete):
        return np.asarray(space.start), np.asarray(space.n)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.nvec
    return None


def _leaves(space: spaces.Space[Any], path: tuple[Any, ...]) -> Iterator[Leaf]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, inner in enumerate(space.spaces):
            yield from _leaves(inner, (*path, index))
    elif isinstance(space, ARRAY_SPACES):
        name = "observation" + "".join(f"[{key!r}]" for key in path)
        yield Leaf(name, path, space, space.shape or ())
    else:
        raise EnvError(
            f"A {type(space).__name__} observation space isn't supported. Use Gymnasium's Box, "
            "Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of them."
        )


class Layout:
    """Converts between a space's own values and frames, checking what comes in."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        self.leaves = list(_leaves(space, ()))

    @property
    def frame_bytes(self) -> int:
        return sum(math.prod(x.space.shape) * x.space.dtype.itemsize for x in self.leaves)

    def stack(self, observations: Sequence[Any], origin: str) -> Frames:
        """Copies of single observations. `origin` names their source in an error."""
        return self._frames(lambda leaf: [leaf.of(one) for one in observations], origin)

    def split(self, batch: Any, origin: str) -> Frames:
        """A copy of a batch in Gymnasium's form, in which each leaf has a leading axis."""
        frames = self._frames(lambda leaf: leaf.of(batch), origin)
        if len(frames) > 1 and len({len(values) for values in frames.values()}) > 1:
            raise EnvError(f"{origin} gave a batch whose parts have different lengths.")
        return frames

    def is_batch(self, value: Any) -> bool:
        leaf = self.leaves[0]
        try:
            return np.ndim(leaf.of(value)) == len(leaf.space.shape) + 1
        except LookupError, TypeError, ValueError:
            return False  # `stack` says what is wrong with it

    def nest(self, frames: dict[str, Any]) -> Any:
        """The values of `frames`, in the space's own structure."""
        values = (frames[leaf.name] for leaf in self.leaves)

        def build(space: spaces.Space[Any]) -> Any:
            if isinstance(space, spaces.Dict):
                return {key: build(inner) for key, inner in space.spaces.items()}
            if isinstance(space, spaces.Tuple):
                return tuple(build(inner) for inner in space.spaces)
            return next(values)

        return build(self.space)

    def _frames(self, pick: Callable[[Leaf], Any], origin: str) -> Frames:
        frames = {}
        for leaf in self.leaves:
            try:
                values = np.array(pick(leaf))
            except LookupError, TypeError, ValueError:
                part = f": {leaf.name} is missing or ragged" if leaf.path else ""
                raise EnvError(
                    f"{origin} gave an observation that doesn't have the form of "
                    f"{self.space}{part}."
                ) from None
            frames[leaf.name] = conform(values, leaf.space, leaf.name, origin)
        return frames


def conform(values: np.ndarray, space: Any, name: str, origin: str) -> np.ndarray:
    """A batch of `values` in the space's dtype. Refuses what that space can't hold."""
    if values.shape[1:] != space.shape or not values.ndim:
        raise EnvError(
            f"{origin} gave an {name} of shape {values.shape[1:]}, "
            f"but its space has shape {space.shape}."
        )
    kind = values.dtype.kind
    if kind not in "biuf":
        raise EnvError(f"{origin} gave an {name} that isn't made of numbers.")
    is_real = space.dtype.kind == "f"
    narrowed = values.astype(space.dtype, copy=False) if is_real else values  # may overflow
    # On a few numbers, counting takes half as long as `all` or `any`.
    if kind == "f" and np.count_nonzero(np.isfinite(narrowed)) < values.size:
        row, *entry = np.argwhere(~np.isfinite(narrowed))[0].tolist()
        bad = values[(row, *entry)]
        whole = "action" if name == "action" else "observation"
        raise NonFiniteError(f"{origin} gave an {whole} with {name}{entry or ''} = {bad}.")
    if is_real:
        return narrowed
    stored = values.astype(space.dtype, copy=False)
    wrong = stored != values
    if counted := categories(space):
        wrong |= (stored < counted[0]) | (stored >= counted[0] + counted[1])
    elif isinstance(space, spaces.MultiBinary) and name == "action":
        wrong |= (stored < 0) | (stored > 1)
    if np.count_nonzero(wrong):
        raise EnvError(f"{origin} gave an {name} of {values[wrong][0]}, outside {space}.")
    return stored


def select(frames: Frames, rows: Any) -> Frames:
    return {name: values[rows] for name, values in frames.items()}


def concatenate_frames(parts: Sequence[Frames], axis: int = 0) -> Frames:
    """Where only some parts have a mask, the others allow every action."""
    mask = next((part[MASK] for part in parts if MASK in part), None)
    if mask is not None:
        shapes = [(*next(iter(part.values())).shape[: axis + 1], mask.shape[-1]) for part in parts]
        parts = [{MASK: np.ones(s, bool)} | part for s, part in zip(shapes, parts, strict=True)]
    return {name: np.concatenate([part[name] for part in parts], axis) for name in parts[0]}


def describe_space(space: Any) -> dict[str, Any]:
    """A space as arrays and plain values, for a file."""
    if isinstance(space, spaces.Dict):
        return {"Dict": [[key, describe_space(inner)] for key, inner in space.spaces.items()]}
    if isinstance(space, spaces.Tuple):
        return {"Tuple": [describe_space(inner) for inner in space.spaces]}
    if isinstance(space, spaces.Box):
        return {"Box": [space.low, space.high]}
    if isinstance(space, spaces.Discrete):
        dtype = {} if space.dtype == np.int64 else {"dtype": np.dtype(space.dtype).name}
        return {"Discrete": [int(space.n), int(space.start)], **dtype}
    if isinstance(space, spaces.MultiDiscrete):
        return {"MultiDiscrete": [space.nvec, space.start]}
    return {"MultiBinary": space.n}


def rebuild_space(description: dict[str, Any]) -> spaces.Space[Any]:
    match description:
        case {"Dict": pairs}:
            return spaces.Dict([(key, rebuild_space(inner)) for key, inner in pairs])
        case {"Tuple": items}:
            return spaces.Tuple(rebuild_space(inner) for inner in items)
        case {"Box": [low, high]}:
            return spaces.Box(low, high, low.shape, low.dtype)
        case {"Discrete": [n, start], "dtype": dtype}:
            return spaces.Discrete(n, start=start, dtype=dtype)
        case {"Discrete": [n, start]}:
            return spaces.Discrete(n, start=start)
        case {"MultiDiscrete": [counts, start]}:
            return spaces.MultiDiscrete(counts, counts.dtype, start=start)
    return spaces.MultiBinary(description["MultiBinary"])


def action_outline(space: Any) -> str:
    """An action is learnt as a share of its range, so its bounds count too."""
    if not isinstance(space, spaces.Box):
        return outline(space)
    low, high = (np.ravel(x).astype(np.float32) for x in (space.low, space.high))
    return f"{outline(space)} from [{', '.join(map(str, low))}] to [{', '.join(map(str, high))}]"


def outline(space: Any) -> str:
    """What a network depends on: structure, shapes and categories, but no bounds."""
    if isinstance(space, spaces.Dict):
        return "{" + ", ".join(f"{k}: {outline(v)}" for k, v in sorted(space.spaces.items())) + "}"
    if isinstance(space, spaces.Tuple):
        return "(" + ", ".join(outline(inner) for inner in space.spaces) + ")"
    if isinstance(space, spaces.Discrete):
        return str(spaces.Discrete(int(space.n), start=int(space.start)))
    return str(space) if isinstance(space, spaces.MultiDiscrete) else f"shape {space.shape}"
