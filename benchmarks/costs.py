"""What each feature, a large replay and the command line cost. Name parts to run only those."""

import csv
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import psutil

import kerasrl
from benchmarks.page import write_table

ROUNDS, STEPS = 5, 12_800
PLAIN = {"prioritized": False, "n_step": 1, "seed": 0, "eval_freq": 0}
SHAPES = {
    "Defaults": {},
    "One environment, 64x64, batch 32": {"n_envs": 1, "hidden": (64, 64), "batch_size": 32},
}
COMMAND = str(Path(sys.executable).with_name("kerasrl"))


class Masked(gym.Wrapper):
    """Allows every action, so that the task stays the same."""

    def action_masks(self) -> np.ndarray:
        return np.ones(2, bool)


def cartpole() -> gym.Env:
    return gym.make("CartPole-v1")


FEATURES: dict[str, dict[str, Any]] = {
    "None": {},
    "Priorities": {"prioritized": True},
    "6-step returns": {"n_step": 6},
    "Masks": {"env": lambda: Masked(cartpole())},
    "Demonstrations": {"demos": "cartpole", "pretrain_updates": 0},
    "Parameter noise": {"exploration": "parameter_noise"},
    "Noisy net": {"exploration": "noisy_net"},
    "Logs, and a checkpoint": {},
}


def seconds_of(function: Any, *args: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def features() -> None:
    """The agents take turns, so that a machine that drifts slows them all alike."""
    columns = []
    for shape in SHAPES.values():
        agents = {
            k: kerasrl.DQN(**{"env": cartpole} | PLAIN | shape | v) for k, v in FEATURES.items()
        }
        times: dict[str, list[float]] = {name: [] for name in agents}
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(1 + ROUNDS):
                for name, agent in agents.items():
                    out = folder if name.startswith("Logs") else None
                    times[name].append(seconds_of(agent.fit, STEPS, out=out, verbose=0))
        rates = [STEPS / statistics.median(seconds[1:]) for seconds in times.values()]
        columns.append([f"{rate:,.0f} ({rate / rates[0] - 1:+.0%})" for rate in rates])
    write_table("features", ["Feature", *SHAPES], zip(FEATURES, *columns, strict=True))


def full_replay(slots: int) -> list[str]:
    """Runs in a new process, so that its memory is its own."""
    process = psutil.Process()
    agent = kerasrl.DQN("CartPole-v1", seed=0, buffer_size=slots)
    agent.fit(STEPS, verbose=0)
    before, store = process.memory_info().rss, agent.replay.own.store
    columns = [*store.frames.values(), store.action, store.reward, store.kind]
    # Repeating the first steps fills it in a moment, with rows as far apart as real ones are.
    used = store.used - store.used % store.n_streams
    for column in columns:
        for start in range(used, slots, used):
            column[start : start + used] = column[: min(used, slots - start)]
    store.heads += (slots // used - 1) * used
    store.steps_added = slots
    agent.replay.own.set_state({"priorities": np.minimum(store.kind, 1), "highest": 1.0})
    seconds = [seconds_of(agent.fit, STEPS, verbose=0) for _ in range(3 * ROUNDS)]
    stored = sum(x.nbytes for x in (*columns, *agent.replay.own.tree._levels))
    figures = (
        STEPS / statistics.median(seconds),
        stored / 1e6,
        (process.memory_info().rss - before) / 1e6,
    )
    return [f"{x:,.0f}" for x in (slots, *figures)]


def replay() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(full_replay, [10**5, 10**6, 10**7], chunksize=1)
    write_table("replay", ["Slots", "Steps a second", "MB stored", "MB grown"], rows)


def trained_rate(command: list[str], folder: Path) -> float:
    """From the run's own log, leaving out the start."""
    subprocess.run(command, check=True, capture_output=True)
    with (folder / "metrics.csv").open() as log:
        rows = list(csv.DictReader(log))
    first, last = rows[len(rows) // 10], rows[-1]
    return (float(last["steps"]) - float(first["steps"])) / (
        float(last["seconds"]) - float(first["seconds"])
    )


def command_line() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = (Path(folder, str(i)) for i in range(100))

        def start_up(*command: str) -> str:
            def once() -> float:
                out = ["--out", str(next(runs))] if "train" in command else []
                return seconds_of(subprocess.run, [*command, *out], check=True, capture_output=True)

            return f"{statistics.median(once() for _ in range(ROUNDS)):.2f} s"

        one_step = ("train", "cartpole/dqn", "--steps", "1", "--set", "eval_freq=0")
        rows = [
            ["`kerasrl --help`", start_up(COMMAND, "--help")],
            ["`kerasrl list`", start_up(COMMAND, "list")],
            ["`import tensorflow`", start_up(sys.executable, "-c", "import tensorflow")],
            ["`kerasrl train` for one step, and its checkpoint", start_up(COMMAND, *one_step)],
        ]
        fit = (
            "import kerasrl, sys; kerasrl.DQN('CartPole-v1', seed=0).fit(100_000, out=sys.argv[1])"
        )
        train = [
            "train",
            "--agent",
            "dqn",
            "--env",
            "CartPole-v1",
            "--seed",
            "0",
            "--steps",
            "100000",
        ]
        commands = {
            "`fit`": [sys.executable, "-c", fit],
            "`kerasrl train`": [COMMAND, *train, "--out"],
        }
        rates: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(3):
            for (name, command), out in zip(commands.items(), runs, strict=False):
                rates[name].append(trained_rate([*command, str(out)], out))
        rows += [[name, f"{statistics.median(x):,.0f} steps a second"] for name, x in rates.items()]
    write_table("command line", ["Command", "Takes"], rows)


if __name__ == "__main__":
    for part in (features, replay, command_line):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
