"""imitation's trajectories: flat arrays, with split points. Their pickled `infos` stay unread."""

import numpy as np

from kerasrl.demonstrations.readers.arrays import Arrays
from kerasrl.demonstrations.readers.ends import unknown_ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, check_rows
from kerasrl.errors import DemonstrationsError


def recognises(arrays: Arrays) -> bool:
    return {"obs", "acts", "indices"} <= arrays.names


def read(arrays: Arrays) -> Reading:
    actions = arrays.steps("acts")
    observations, rewards = arrays.tree("obs"), arrays.optional("rews")
    stops = np.append(arrays.read("indices"), len(actions))
    if (np.diff(stops, prepend=0) < 1).any() or (stops % 1).any():
        raise DemonstrationsError(
            f"indices must rise from 1 to below the {len(actions):,} actions."
        )
    check_rows(len(actions), "one for each action", {"rews": rewards})
    rows = len(actions) + len(stops)
    check_rows(rows, "one for each action and each episode", {"obs": observations})
    truncated = None
    if "terminal" in arrays.names:
        check_rows(len(stops), "one for each episode", {"terminal": arrays.read("terminal")})
        truncated = ~arrays.flags("terminal", len(stops))
    ends = unknown_ends(stops.astype(int) - 1, "`terminal` is true at time limits too", truncated)
    return assemble("imitation", observations, actions, rewards, ends)
