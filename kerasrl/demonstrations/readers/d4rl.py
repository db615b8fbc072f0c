"""D4RL's datasets, and any file of flat arrays under the usual names."""

from typing import Any

import numpy as np

from kerasrl.demonstrations.readers.arrays import Arrays
from kerasrl.demonstrations.readers.ends import flagged_ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, check_rows, leaves, rows_of
from kerasrl.errors import DemonstrationsError

_OBSERVATIONS = ("observations", "observation", "obs", "states", "state")
_ACTIONS = ("actions", "action", "acts")
_REWARDS = ("rewards", "reward", "rews")
_FLAGS = {
    "terminated": ("terminated", "terminations", "terminateds"),
    "terminals": ("terminals", "terminal"),
    "truncated": ("timeouts", "timeout", "truncated", "truncations", "truncateds"),
    "done": ("dones", "done"),
}
_EPISODE_IDS = ("episode", "episodes", "episode_id", "episode_ids", "episode_index")


def recognises(arrays: Arrays) -> bool:
    return bool(arrays.first(*_OBSERVATIONS) and arrays.first(*_ACTIONS))


def read(arrays: Arrays) -> Reading:
    seen, taken = arrays.first(*_OBSERVATIONS), arrays.first(*_ACTIONS)
    assert seen
    assert taken
    actions, observations = arrays.steps(taken), arrays.tree(seen)
    steps, paid = len(actions), arrays.first(*_REWARDS)
    after = arrays.first(*(f"next_{name}" for name in _OBSERVATIONS))
    rewards, following = arrays.optional(paid), arrays.optional(after)
    check_rows(steps, "one for each action", {paid or "": rewards, after or "": following})
    names = {role: arrays.first(*choices) for role, choices in _FLAGS.items()}
    flags = {role: arrays.flags(name, steps) for role, name in names.items() if name}
    if starts := arrays.first("episode_starts"):
        flags["breaks"] = np.append(arrays.flags(starts, steps)[1:], True)
    elif (ids := arrays.first(*_EPISODE_IDS)) and (numbers := arrays.read(ids)).size == steps:
        flags["breaks"] = np.append(np.diff(numbers.ravel()) != 0, True)
    ends = flagged_ends(steps, **flags)
    if following is None:
        return assemble("D4RL or plain arrays", observations, actions, rewards, ends)

    check_rows(steps, "one for each action", {seen: observations})
    jumps = _jumps(observations, following)
    jumps[ends.last_steps] = False
    if jumps.any():
        ends = flagged_ends(steps, **flags | {"breaks": jumps | flags.get("breaks", False)})
        note = f"Episodes are also cut wherever {after} isn't the next row of {seen}."
        ends = ends._replace(notes=(note, *ends.notes))
    last = rows_of(following, ends.last_steps)
    return assemble("D4RL or plain arrays", observations, actions, rewards, ends, last)


def _jumps(observations: Any, following: Any) -> np.ndarray:
    """The steps that don't lead to the next row, as after an unmarked time limit."""
    pairs = leaves(observations), leaves(following)
    if [x.shape for x in pairs[0]] != [x.shape for x in pairs[1]]:
        raise DemonstrationsError("The observations and the next ones have different shapes.")
    jumps = np.zeros(len(pairs[0][0]), bool)
    for now, after in zip(*pairs, strict=True):
        axes = tuple(range(1, now.ndim))
        rows = np.flatnonzero((now[1:] != after[:-1]).any(axis=axes))
        jumps[rows] |= ~np.isclose(now[rows + 1], after[rows], atol=1e-6).all(axis=axes)
    return jumps
