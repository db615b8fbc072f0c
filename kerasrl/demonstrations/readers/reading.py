"""What every reader returns, and the step that they all end in."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kerasrl.collection.spaces import Layout
from kerasrl.demonstrations.columns import Columns
from kerasrl.demonstrations.episodes import Episodes, from_flat_arrays
from kerasrl.demonstrations.readers.ends import Ends
from kerasrl.errors import DemonstrationsError, FileError


class UnknownFormatError(FileError):
    """A sound file that holds something other than demonstrations."""


class Reading(NamedTuple):
    """The fields of `Demonstrations` that a file gives."""

    episodes: Episodes
    observation_space: spaces.Space[Any]
    notes: tuple[str, ...] = ()
    format: str | None = None
    action_space: spaces.Space[Any] | None = None
    env_id: str | None = None
    player: str = "unknown"
    columns: Columns | None = None

    def noting(self, *notes: str) -> Reading:
        return self._replace(notes=(*self.notes, *notes))


def assemble(
    format: str,
    observations: Any,
    actions: np.ndarray,
    rewards: np.ndarray | None,
    ends: Ends,
    last_observations: Any = None,
    masks: np.ndarray | None = None,
) -> Reading:
    """From a row for each step. `last_observations` has a row for each episode."""
    if actions.shape[1:] == (1,) and actions.dtype.kind != "f":
        actions = actions[:, 0]
    is_last = np.zeros(len(actions), bool)
    is_last[ends.last_steps] = True
    episodes, space = from_flat_arrays(observations, actions, None, None, is_last, masks)
    episodes = episodes._replace(terminated=ends.terminated, truncated=ends.truncated)
    if rewards is not None:
        if rewards.size != len(actions):
            raise DemonstrationsError(f"The rewards have shape {rewards.shape}, not one a step.")
        episodes = episodes._replace(rewards=rewards.astype(np.float64).ravel())
    if last_observations is not None:
        for name, values in Layout(space).split(last_observations, "The next observations").items():
            episodes.frames[name][episodes.last_rows] = values
        episodes.has_last_observation[:] = True
    return Reading(episodes, space, ends.notes, format)


def leaves(tree: Any) -> list[np.ndarray]:
    if isinstance(tree, Mapping):
        return [leaf for key in sorted(tree) for leaf in leaves(tree[key])]
    return [leaf for inner in tree for leaf in leaves(inner)] if isinstance(tree, tuple) else [tree]


def rows_of(tree: Any, rows: Any) -> Any:
    if isinstance(tree, Mapping):
        return {key: rows_of(inner, rows) for key, inner in tree.items()}
    return tuple(rows_of(inner, rows) for inner in tree) if isinstance(tree, tuple) else tree[rows]


def end_to_end(trees: Sequence[Any], name: str) -> Any:
    """Each episode's arrays as one. None if no episode has any."""
    first = trees[0]
    if any(_form(tree) != _form(first) for tree in trees):
        other = next(index for index, tree in enumerate(trees) if _form(tree) != _form(first))
        raise DemonstrationsError(
            f"Episodes 0 and {other} differ in their {name}: {_form(first)} and "
            f"{_form(trees[other])}."
        )
    if isinstance(first, Mapping):
        return {key: end_to_end([tree[key] for tree in trees], f"{name}/{key}") for key in first}
    if isinstance(first, tuple):
        return tuple(end_to_end(parts, name) for parts in zip(*trees, strict=True))
    return None if first is None else np.concatenate(trees)


def _form(tree: Any) -> str:
    if isinstance(tree, np.ndarray):
        return f"rows of shape {tree.shape[1:]}"
    if isinstance(tree, Mapping):
        return f"keys {sorted(tree)}"
    return "none" if tree is None else f"{len(tree)} parts"


def check_rows(expected: int, reason: str, arrays: Mapping[str, Any]) -> None:
    """Each of `arrays` that isn't None must have `expected` rows."""
    for name, tree in arrays.items():
        for leaf in leaves(tree) if tree is not None else ():
            if leaf.shape[:1] != (expected,):
                rows = f"{len(leaf):,} rows" if leaf.ndim else "a single value"
                raise DemonstrationsError(f"{name} has {rows}, but needs {expected:,}: {reason}.")
