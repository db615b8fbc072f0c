"""Memory for a million steps of Atari replay, and what saving and loading add. Needs Linux."""

import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np

import kerasrl

STEPS, STREAMS = 1_000_000, 8


def gigabytes(field: str) -> float:
    """VmRSS is the memory in use, and VmHWM its peak."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e9


def fill_and_save(path: Path) -> None:
    agent = kerasrl.DQN("ALE/Pong-v5", buffer_size=STEPS, n_envs=STREAMS, learning_starts=64)
    agent.fit(128, verbose=0)
    empty, store, nothing = gigabytes("VmRSS"), agent.replay.own.store, np.zeros(STREAMS, int)
    for _ in range(STEPS // STREAMS):  # the same screens again, since playing would take minutes
        store.add(nothing, nothing, nothing, agent.collector.stepper.frames)
    agent.fit(16, verbose=0)
    full, start = gigabytes("VmRSS"), time.perf_counter()
    agent.save(path)
    print(f"Replay: {full - empty:.2f} GB, in a process of {full:.2f} GB")
    print(f"Saving: {gigabytes('VmHWM') - full:.2f} GB more, {time.perf_counter() - start:.0f} s")


def load(path: Path) -> None:
    start = time.perf_counter()
    agent = kerasrl.load(path)
    more = gigabytes("VmHWM") - gigabytes("VmRSS")
    print(f"Loading {agent.replay.own.store.used:,} rows: {more:.2f} GB more than the", end=" ")
    print(f"{gigabytes('VmRSS'):.2f} GB that stay, {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for job in (fill_and_save, load):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(job, [Path(folder) / "pong.h5"])
