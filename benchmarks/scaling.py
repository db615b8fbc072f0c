"""Sweeps and workers on a real Ray, on loopback: `python -m benchmarks.scaling [NAME...]`.

seeds     four runs of about a minute in a sweep, against one after another
cluster   a run killed on a cluster of two nodes, against `kerasrl train`
workers   eight workers on a simulator that waits 20 ms a step, against none
faults    a worker that dies, an error in the environment, and processes left behind
search    a search from a poor config, and its best.yaml on new seeds
costs     what a step costs the learner, which limits the workers that it can use
"""

import argparse
import contextlib
import csv
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import psutil

import kerasrl
from kerasrl.checkpoint import file
from kerasrl.cluster.node import Node
from kerasrl.replay.store import NO_STEP, TERMINAL

ROOT = Path(__file__).parents[1]
SIMULATOR = "benchmarks.simulator:Simulator-v0"
MODES = ("process", "ray")
POOR_CONFIG = """
agent: dqn
env: CartPole-v1
steps: 30000
learning_rate: 1e-6
gamma: 0.5
hidden: [4]
"""
SPACE = """
learning_rate: {low: 1e-6, high: 1e-2, log: true}
gamma: [0.5, 0.9, 0.99]
hidden: [[4], [64, 64]]
"""


def command(*arguments):
    return [sys.executable, "-m", "kerasrl", *map(str, arguments)]


def timed(*arguments):
    start = time.perf_counter()
    subprocess.run(command(*arguments), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def state_of(run):
    return file.read(Path(run) / "checkpoint.h5", file.CHECKPOINT, only=["state"])["state"]


def flat(network_state):
    return np.concatenate(list(network_state["weights"].values())).tobytes()


def have_same_weights(run, other):
    return flat(state_of(run)["network"]) == flat(state_of(other)["network"])


def seeds(steps=None):
    config = ["--agent", "dqn", "--env", "Acrobot-v1"]
    if steps is None:
        short, long = (timed("train", *config, "--steps", n) for n in (20_000, 200_000))
        steps = round(20_000 + 180_000 * (60 - short) / (long - short), -3)
    config += ["--steps", int(steps)]
    alone = [timed("train", *config, "--seed", seed, "--out", f"run-{seed}") for seed in range(4)]
    together = timed("sweep", *config, "--seeds", 4, "--threads", 1, "--out", "sweep")
    same = all(have_same_weights(f"run-{s}", f"sweep/trial-0/seed-{s}") for s in range(4))
    print(
        f"4 runs of {steps:,.0f} steps: {sum(alone):.0f} s one after another, {together:.0f} s in "
        f"a sweep, {together / sum(alone):.0%} (target: under 65%). Same weights: {same}"
    )
    return same and together < 0.65 * sum(alone)


def logged_steps(run):
    with contextlib.suppress(OSError), (Path(run) / "metrics.csv").open() as table:
        return max((int(row["steps"]) for row in csv.DictReader(table)), default=0)
    return 0


def training_processes():
    """Ray names a worker's process after what it runs."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if re.fullmatch(r"ray::\w+\.train", "".join(process.cmdline()).strip()):
                found.append(process)
    return found


def cluster(steps=None):
    steps = steps or 60_000
    config = ["--agent", "dqn", "--env", "Acrobot-v1", "--steps", steps]
    config += ["--set", "checkpoint_seconds=1"]
    runs, token = [f"sweep/trial-0/seed-{seed}" for seed in range(2)], secrets.token_hex(32)
    with (
        contextlib.closing(Node(token=token, cpus=1)) as head,
        contextlib.closing(Node(token=token, cpus=1, join=head.address)),
        subprocess.Popen(
            command("sweep", *config, "--seeds", 2, "--address", head.address, "--out", "sweep"),
            env=os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token},
        ) as sweep,
    ):
        while min(map(logged_steps, runs)) < steps / 3 and sweep.poll() is None:
            time.sleep(0.1)
        victims = training_processes()
        nodes = {victim.ppid() for victim in victims}
        for victim in victims:
            victim.kill()
        saved = [state_of(run) for run in runs]
    resumed = all(
        0 < before["steps"] < steps and before["lineage"][-1] in state_of(run)["lineage"]
        for before, run in zip(saved, runs, strict=True)
    )
    for seed in range(2):
        timed("train", *config, "--seed", seed, "--out", f"run-{seed}")
    same = all(have_same_weights(f"run-{seed}", run) for seed, run in enumerate(runs))
    print(
        f"Killed {len(victims)} runs on {len(nodes)} nodes, with checkpoints at steps "
        f"{[state['steps'] for state in saved]} of {steps}. Resumed from those: {resumed}. "
        f"Same weights as kerasrl train: {same}"
    )
    return len(nodes) == 2 and resumed and same


def speed(steps, agent="DQN", **settings):
    """Steps a second once workers have started and updates are compiled, and the final weights."""
    with contextlib.closing(getattr(kerasrl, agent)(seed=0, **settings)) as learner:
        while not learner.updates:
            learner.fit(200, verbose=0)
        start, before = time.perf_counter(), learner.steps
        learner.fit(steps, verbose=0)
        rate = (learner.steps - before) / (time.perf_counter() - start)
        return rate, flat(learner.network.get_state())


def workers(steps=None):
    slow = {"env": SIMULATOR, "env_kwargs": {"wait": 0.02}, "n_envs": 8, "learning_starts": 100}
    alone, expected = speed(steps or 2_000, **slow)
    print(f"In this process: {alone:.1f} steps a second")
    is_met = True
    for mode in MODES:
        rate, weights = speed(steps or 2_000, vectorize=mode, **slow)
        print(
            f"8 workers, {mode}: {rate:.0f} steps a second, {rate / alone:.1f} times (target: 6). "
            f"Same weights: {weights == expected}"
        )
        is_met &= rate >= 6 * alone and weights == expected
    return is_met


def costs(steps=None):
    for agent, mode in [(agent, mode) for agent in ("DQN", "PPO") for mode in ("none", *MODES)]:
        cost = 1 / speed(steps or 20_000, agent, env=SIMULATOR, n_envs=8, vectorize=mode)[0]
        print(
            f"{agent}, {mode}: {cost * 1e6:.0f} microseconds a step with no wait, so at most "
            f"{1 / cost:,.0f} steps a second; half of that with {0.02 / cost:.0f} workers of 20 ms"
        )
    return True


def audit(store):
    """The store's steps that the simulator can't have made, and its episodes that were cut."""
    rows = np.concatenate(
        [np.arange(s, head, store.n_streams) for s, head in enumerate(store.heads)]
    )
    (seen,) = store.frames.values()
    now, later, kind = seen[rows], seen[rows + store.n_streams], store.kind[rows]
    is_true = (later == now + np.array([0, 1])).all(axis=1)
    is_true &= (kind == TERMINAL) == (later[:, 1] == 10)
    is_true &= store.reward[rows] == store.action[rows]
    return int((~is_true & (kind != NO_STEP)).sum()), int(
        ((kind == NO_STEP) & (now[:, 1] < 10)).sum()
    )


def leftovers():
    """Python's own tracker of semaphores stays until the interpreter exits."""
    processes = psutil.Process().children(recursive=True)
    return [x for x in processes if "resource_tracker" not in " ".join(x.cmdline())]


def faults(steps=None):
    is_met, trigger = True, Path("trigger").absolute()
    for mode in MODES:
        settings = {"env_kwargs": {"trigger": str(trigger)}, "n_envs": 4, "vectorize": mode}
        agent = kerasrl.DQN(SIMULATOR, seed=0, **settings)
        agent.fit(200, verbose=0)
        started = leftovers()
        trigger.write_text("die")
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            agent.fit(steps or 2_000, verbose=0)
        deaths = sum("was replaced" in str(one.message) for one in said)
        false, cut = audit(agent._store)
        trigger.write_text("fail")
        try:
            agent.fit(200, verbose=0)
            trace = ""
        except ZeroDivisionError:
            trace = traceback.format_exc()
        has_trace = 'simulator.py", line' in trace and "in _obey" in trace
        started += leftovers()
        agent.close()
        left = sum(process.is_running() for process in {*started, *leftovers()})
        print(
            f"{mode}: {deaths} worker replaced, {cut} episode truncated, {false} false transitions "
            f"in {agent._store.steps_added:,}. The error has its traceback: {has_trace}. "
            f"Processes left: {left} of {len(set(started))}"
        )
        is_met &= (deaths, cut, false, has_trace, left) == (1, 1, 0, True, 0)
    return is_met


def search(steps=None):
    Path("poor.yaml").write_text(POOR_CONFIG)
    Path("space.yaml").write_text(SPACE)
    start = time.perf_counter()
    found = kerasrl.sweep("poor.yaml", "sweep", seeds=2, space="space.yaml", trials=16, verbose=0)
    stopped = sum(row.status != "finished" for row in found.rows)
    print(f"{found}\n{time.perf_counter() - start:.0f} s; {stopped} trials stopped early")
    scores = {}
    for config in ("poor.yaml", found.best):
        agents = (kerasrl.build(config, seed=seed) for seed in (100, 101, 102))
        scores[config] = [trained_score(agent) for agent in agents]
        print(f"{config} on three new seeds: {scores[config]} (solved: 475)")
    return np.mean(scores[found.best]) >= 475


def trained_score(agent):
    agent.fit(agent.planned_steps, verbose=0)
    return round(agent.evaluate(100, seed=0).mean_return, 1)


def main():
    known = {one.__name__: one for one in (seeds, cluster, workers, faults, search, costs)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--steps", type=int, help="shorter runs, to try the script out")
    options = parser.parse_args()
    if unknown := set(options.names) - known.keys():
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
    os.environ["PYTHONPATH"] = str(ROOT)
    missed = []
    for name in options.names or known:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            missed += [] if known[name](options.steps) else [name]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
