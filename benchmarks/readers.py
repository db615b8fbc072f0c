"""Time and memory to load demonstrations of vectors, in each format: python -m benchmarks.readers.

Each load is the first in a new process, so a CSV's includes importing pandas. Needs Linux.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from benchmarks.memory import gigabytes
from kerasrl import Demonstrations

FEATURES = 8
Arrays = dict[str, Any]


def flat(steps: int, length: int) -> Arrays:
    generator, is_last = np.random.default_rng(0), np.arange(steps) % length == length - 1
    return {
        "observations": generator.standard_normal((steps, FEATURES), np.float32),
        "actions": generator.integers(4, size=steps),
        "rewards": generator.standard_normal(steps, np.float32),
        "terminals": is_last,
        "timeouts": np.zeros(steps, bool),
    }


def hdf5(path: Path, arrays: Arrays) -> None:
    with h5py.File(path, "w") as file:
        file.update(arrays)


def npz(path: Path, arrays: Arrays) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def by_episode(data: Arrays, length: int, names: dict[str, str]) -> Arrays:
    return {
        name.format(start // length): data[key][start : start + length]
        for start in range(0, len(data["actions"]), length)
        for name, key in names.items()
    }


def stable_baselines(path: Path, data: Arrays, length: int) -> None:
    arrays = {"obs": data["observations"], "actions": data["actions"][:, None]}
    npz(
        path, arrays | {"rewards": data["rewards"], "episode_starts": np.roll(data["terminals"], 1)}
    )


def imitation(path: Path, data: Arrays, length: int) -> None:
    stops = np.flatnonzero(data["terminals"]) + 1
    arrays = {"obs": np.insert(data["observations"], stops, 0, axis=0), "acts": data["actions"]}
    npz(path, arrays | {"rews": data["rewards"], "indices": stops[:-1], "terminal": stops > 0})


def d3rlpy_2(path: Path, data: Arrays, length: int) -> None:
    arrays = by_episode(
        data, length, {f"{x}_{{}}": x for x in ("observations", "actions", "rewards")}
    )
    episodes = len(data["actions"]) // length
    hdf5(
        path,
        arrays | {f"terminated_{i}": True for i in range(episodes)} | {"num_episodes": episodes},
    )


def robomimic(path: Path, data: Arrays, length: int) -> None:
    names = {
        "obs/state": "observations",
        "actions": "actions",
        "rewards": "rewards",
        "dones": "terminals",
    }
    hdf5(path, by_episode(data, length, {f"data/demo_{{}}/{k}": v for k, v in names.items()}))


def csv(path: Path, data: Arrays, length: int) -> None:
    header = ",".join(
        [*(f"obs_{i}" for i in range(FEATURES)), "action,reward,terminated,truncated"]
    )
    np.savetxt(path, np.column_stack(list(data.values())), "%.7g", ",", header=header, comments="")


WRITERS: dict[str, Callable[[Path, Arrays, int], object]] = {
    "kerasrl": lambda path, data, _: Demonstrations.from_arrays(*data.values()).save(path),
    "minari": lambda path, data, _: Demonstrations.from_arrays(*data.values()).save_minari(path),
    "stable_baselines": stable_baselines,
    "imitation": imitation,
    "d3rlpy_1": lambda path, data, _: hdf5(path, data | {"episode_terminals": data["terminals"]}),
    "d3rlpy_2": d3rlpy_2,
    "d4rl": lambda path, data, _: hdf5(path, data),
    "robomimic": robomimic,
    "csv": csv,
}


def load(path: Path, steps: int) -> tuple[float, float]:
    """Seconds, and the megabytes that the process grew by at its peak."""
    before, start = gigabytes("VmRSS"), time.perf_counter()
    assert Demonstrations.load(path).steps == steps
    return time.perf_counter() - start, 1_000 * (gigabytes("VmHWM") - before)


def measure(name: str, steps: int, length: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](path := Path(folder) / name, flat(steps, length), length)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(load, [path, steps])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(WRITERS), help=", ".join(WRITERS))
    parser.add_argument("--steps", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--length", type=int, default=500, help="of an episode; divides the steps")
    options = parser.parse_args()
    for name in options.formats:
        for steps in options.steps:
            seconds, megabytes = measure(name, steps, options.length)
            print(f"{name:<18}{steps:>12,} steps {seconds:6.2f} s {megabytes:7,.0f} MB", flush=True)
