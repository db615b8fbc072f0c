"""The same twelve episodes, written in each library's layout."""

import json
from pathlib import Path

import h5py
import numpy as np

LENGTHS = np.array([3, 1, 5, 2, 4, 5, 1, 2, 3, 4, 2, 3])
TERMINATED = LENGTHS < 5  # the time limit
STOPS = LENGTHS.cumsum()
STEPS = int(STOPS[-1])
ROWS = np.arange(STEPS) + np.repeat(np.arange(len(LENGTHS)), LENGTHS)
SEEN = np.random.default_rng(0).normal(size=(STEPS + len(LENGTHS), 2)).astype(np.float32)
ACTIONS, REWARDS = np.arange(STEPS) % 3, -np.arange(STEPS) / 4
RETURNS = np.add.reduceat(REWARDS, STOPS - LENGTHS)
IS_LAST = np.isin(np.arange(STEPS), STOPS - 1)
IS_TERMINAL = IS_LAST & np.repeat(TERMINATED, LENGTHS)
FLAT = {"observations": SEEN[ROWS], "actions": ACTIONS, "rewards": REWARDS}
SPANS = [slice(stop - length, stop) for stop, length in zip(STOPS, LENGTHS, strict=True)]


def write(name, arrays, **options):
    """Leaves out the arrays that are None."""
    arrays = {key: values for key, values in arrays.items() if values is not None}
    if name.endswith(".npz"):
        np.savez(name, **arrays)
    else:
        with h5py.File(name, "w") as file:
            for key, values in arrays.items():
                file.create_dataset(key, data=values, **options)
    return name


def stable_baselines(**changes):
    arrays = {"obs": SEEN[ROWS], "actions": ACTIONS[:, None], "rewards": REWARDS}
    return write("sb.npz", arrays | {"episode_starts": np.roll(IS_LAST, 1)} | changes)


def imitation(**changes):
    arrays = {"obs": SEEN, "acts": ACTIONS, "rews": REWARDS, "indices": STOPS[:-1]}
    arrays |= {"terminal": LENGTHS > 0, "infos": np.array([{}] * STEPS)}
    return write("imitation.npz", arrays | changes)


def d3rlpy_1(**changes):
    early = np.roll(IS_TERMINAL, -1) & ~IS_LAST
    flags = {"terminals": 1.0 * (IS_TERMINAL | early), "episode_terminals": 1.0 * IS_LAST}
    return write("d3rlpy_1.h5", FLAT | flags | {"version": "1.0"} | changes)


def d3rlpy_2(**changes):
    arrays = {"num_episodes": len(LENGTHS), "version": "2.1"}
    for i, span in enumerate(SPANS):
        arrays |= {f"observations_{i}": SEEN[ROWS][span], f"terminated_{i}": TERMINATED[i]}
        arrays |= {f"actions_{i}": ACTIONS[span, None], f"rewards_{i}": REWARDS[span, None]}
    return write("d3rlpy_2.h5", arrays | changes)


def d4rl(name="d4rl.hdf5", **changes):
    flags = {"terminals": 1.0 * IS_TERMINAL, "timeouts": IS_LAST & ~IS_TERMINAL}
    return write(name, FLAT | flags | {"next_observations": SEEN[ROWS + 1]} | changes)


def plain_npz(**changes):
    return d4rl("plain.npz", **{"next_observations": None} | changes)


def robomimic(**changes):
    arrays = {"mask/train": [b"demo_0"]}
    for i, span in enumerate(SPANS):
        episode = {"obs/pos": SEEN[ROWS][span], "next_obs/pos": SEEN[ROWS + 1][span]}
        episode |= {"obs/grip": ACTIONS[span], "next_obs/grip": ACTIONS[span]}
        episode |= {"actions": ACTIONS[span], "rewards": REWARDS[span]}
        episode["dones"] = np.arange(LENGTHS[i]) >= LENGTHS[i] - 2
        arrays |= {f"data/demo_{i}/{key}": values for key, values in episode.items()}
    return write("robomimic.hdf5", arrays | changes)


def minari(metadata=None, **changes):
    arrays = {}
    for i, span in enumerate(SPANS):
        episode = {"observations": SEEN[span.start + i : span.stop + i + 1]}
        episode |= {"actions": ACTIONS[span], "rewards": REWARDS[span]}
        episode |= {"terminations": IS_TERMINAL[span], "truncations": (IS_LAST ^ IS_TERMINAL)[span]}
        arrays |= {f"episode_{i}/{key}": values for key, values in episode.items()}
    Path("dataset/data").mkdir(parents=True)
    write("dataset/data/main_data.hdf5", arrays | changes)
    Path("dataset/data/metadata.json").write_text(json.dumps(metadata or {}))
    return "dataset"
