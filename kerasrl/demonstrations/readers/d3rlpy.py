"""d3rlpy's datasets. Version 1 has flat arrays, and version 2 has arrays for each episode."""

from itertools import count, takewhile
from typing import Any

import numpy as np

from kerasrl.demonstrations.readers.arrays import Arrays
from kerasrl.demonstrations.readers.ends import Ends, flagged_ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, check_rows, end_to_end
from kerasrl.errors import DemonstrationsError


def recognises(arrays: Arrays) -> bool:
    return "episode_terminals" in arrays.names or {"num_episodes", "actions_0"} <= arrays.names


def read(arrays: Arrays) -> Reading:
    return _version_1(arrays) if "episode_terminals" in arrays.names else _version_2(arrays)


def _version_1(arrays: Arrays) -> Reading:
    actions = arrays.steps("actions")
    observations, rewards = arrays.tree("observations"), arrays.optional("rewards")
    steps = len(actions)
    check_rows(steps, "one for each action", {"observations": observations, "rewards": rewards})
    # `terminals` may also be set on the row before an episode's last.
    is_last = arrays.flags("episode_terminals", steps)
    ends = flagged_ends(steps, terminated=arrays.flags("terminals", steps) & is_last, done=is_last)
    return assemble("d3rlpy version 1", observations, actions, rewards, ends)


def _version_2(arrays: Arrays) -> Reading:
    declared, stored = arrays.read("num_episodes").item(), len(arrays.numbered("", "actions_"))
    if declared != stored:
        raise DemonstrationsError(f"num_episodes is {declared}, but {stored} have actions.")
    observations, actions, rewards, terminated = zip(
        *(_episode(arrays, index) for index in range(stored)), strict=True
    )
    ended = np.array(terminated)
    return assemble(
        "d3rlpy version 2",
        end_to_end(observations, "observations"),
        end_to_end(actions, "actions"),
        end_to_end(rewards, "rewards"),
        Ends(np.cumsum(list(map(len, actions))) - 1, ended, ~ended),
    )


def _episode(arrays: Arrays, index: int) -> tuple[Any, np.ndarray, np.ndarray, bool]:
    name, actions = f"observations_{index}", arrays.steps(f"actions_{index}")
    parts = takewhile(arrays.names.__contains__, (f"{name}_{part}" for part in count()))
    observations = tuple(map(arrays.read, parts)) or arrays.read(name)
    rewards = arrays.read(f"rewards_{index}")
    named = {name: observations, f"rewards_{index}": rewards}
    check_rows(len(actions), "one for each action", named)
    return observations, actions, rewards, bool(arrays.read(f"terminated_{index}").item())
