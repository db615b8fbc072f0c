"""Stable-Baselines' expert data: flat arrays, with `episode_starts`."""

import numpy as np

from kerasrl.demonstrations.readers.arrays import Arrays
from kerasrl.demonstrations.readers.ends import unknown_ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, check_rows


def recognises(arrays: Arrays) -> bool:
    return {"obs", "actions", "episode_starts"} <= arrays.names


def read(arrays: Arrays) -> Reading:
    actions = arrays.steps("actions")
    observations, rewards = arrays.tree("obs"), arrays.optional("rewards")
    check_rows(len(actions), "one for each action", {"obs": observations, "rewards": rewards})
    starts = arrays.flags("episode_starts", len(actions))
    last_steps = np.flatnonzero(np.append(starts[1:], True))
    ends = unknown_ends(last_steps, "The format has no end flag")
    return assemble("Stable-Baselines", observations, actions, rewards, ends)
