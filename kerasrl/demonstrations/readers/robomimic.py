"""robomimic's datasets: a group `data/demo_N` for each episode."""

from typing import Any

import numpy as np

from kerasrl.demonstrations.readers.arrays import Arrays
from kerasrl.demonstrations.readers.ends import unknown_ends
from kerasrl.demonstrations.readers.reading import (
    Reading,
    assemble,
    check_rows,
    end_to_end,
    rows_of,
)
from kerasrl.errors import DemonstrationsError


def recognises(arrays: Arrays) -> bool:
    return bool(arrays.numbered("data", "demo_"))


def read(arrays: Arrays) -> Reading:
    observations, actions, rewards, last, is_cut = zip(
        *(_episode(arrays, group) for group in arrays.numbered("data", "demo_")), strict=True
    )
    ends = unknown_ends(
        np.cumsum(list(map(len, actions))) - 1,
        "`dones` marks success or the end of the recording, and play goes on after it",
        truncated=np.array(is_cut),
    )
    return assemble(
        "robomimic",
        end_to_end(observations, "obs"),
        end_to_end(actions, "actions"),
        end_to_end(rewards, "rewards"),
        ends,
        end_to_end(last, "next_obs"),
    )


def _episode(arrays: Arrays, group: str) -> tuple[Any, np.ndarray, np.ndarray, Any, bool]:
    if f"{group}/obs" not in arrays.names and f"{group}/states" in arrays.names:
        raise DemonstrationsError(
            f"{group} has simulator states but no observations. Extract them with robomimic's "
            "dataset_states_to_obs.py."
        )
    actions, observations = arrays.steps(f"{group}/actions"), arrays.tree(f"{group}/obs")
    rest = {
        f"{group}/{x}": arrays.optional(f"{group}/{x}") for x in ("rewards", "next_obs", "dones")
    }
    check_rows(len(actions), "one for each action", {f"{group}/obs": observations} | rest)
    rewards, following, dones = rest.values()
    last = None if following is None else rows_of(following, [-1])
    if rewards is None:
        rewards = np.full(len(actions), np.nan)
    return observations, actions, rewards.ravel(), last, dones is not None and not dones[-1].any()
