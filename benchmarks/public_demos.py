"""What DQfD makes of two public CartPole files: python -m benchmarks.public_demos FOLDER.

FOLDER holds sb2_expert_cartpole.npz and d3rlpy_v1_cartpole.h5; docs/demonstration-files.md says
where they come from.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import kerasrl
from benchmarks.judge import EPISODES_AT_ONCE, Judge, play
from benchmarks.ours import Judged
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, TimeToSolved

SEEDS = range(101, 106)
[TASK] = [
    replace(workload, judge_every=1_000)
    for workload in WORKLOADS.values()
    if isinstance(workload, TimeToSolved) and workload.config == "cartpole/dqn"
]


def pretrained_score(agent: Any) -> float:
    """Over 100 episodes, with no environment step learnt from."""
    agent.fit(0, verbose=0)
    firsts = range(2_000_000, 2_000_100, EPISODES_AT_ONCE)
    return float(np.mean([play(TASK.env, agent.predict, seed) for seed in firsts]))


def steps_to_solve(agent: Any) -> float:
    judge = Judge(TASK)
    agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
    return judge.result["steps"] if judge.result.get("solved") else np.inf


def report(name: str, values: list[float]) -> None:
    each = ", ".join(f"{value:,.6g}" for value in values)
    print(f"{name}: median {np.median(values):,.6g} ({each})", flush=True)


def main(folder: Path) -> None:
    def learners(file: str) -> list[Any]:
        demos = kerasrl.Demonstrations.load(folder / file)
        return [kerasrl.DQfD(TASK.env, demos=demos, seed=seed) for seed in SEEDS]

    expert, mediocre = learners("sb2_expert_cartpole.npz"), learners("d3rlpy_v1_cartpole.h5")
    report("DQfD, expert file, score at step 0", list(map(pretrained_score, expert)))
    report("DQfD, mediocre file, score at step 0", list(map(pretrained_score, mediocre)))
    report("DQfD, mediocre file, steps to 475", list(map(steps_to_solve, mediocre)))
    plain = [steps_to_solve(kerasrl.DQN(TASK.env, seed=seed)) for seed in SEEDS]
    report("DQN, defaults, steps to 475", plain)
    tuned = [steps_to_solve(kerasrl.build(TASK.config, seed=seed)) for seed in SEEDS]
    report("DQN, shipped config, steps to 475", tuned)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
