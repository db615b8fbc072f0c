"""How well the default settings learn: each task's score on several seeds, in Markdown."""

import argparse
import multiprocessing
import os
import sys
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

import kerasrl
from benchmarks.judge import Judge
from benchmarks.ours import Judged
from benchmarks.workloads import STEP_BUDGET, WORKLOADS

LANDER, EPISODES, LOOK_EVERY = "LunarLander-v3", 100, 10_000


@dataclass(frozen=True)
class FinalScore:
    """The mean over 100 episodes after `steps`, in the environment's ordinary rewards."""

    env: str
    steps: int
    target: float
    demos: str | None = None
    one_demo: bool = False
    reward_factor: float = 1.0
    stretched: bool = False

    def make_env(self) -> gym.Env[Any, Any]:
        env = TransformReward(gym.make(self.env), lambda reward: self.reward_factor * reward)
        if not self.stretched:
            return env
        space = gym.spaces.Box(-np.inf, np.inf, env.observation_space.shape)
        return TransformObservation(env, lambda x: 1_000 * x + 5_000, space)

    def measure(self, seed: int) -> float:
        env = self.make_env if self.stretched or self.reward_factor != 1 else self.env
        if self.demos is None:
            agent = kerasrl.DQN(env, seed=seed)
        else:
            demos = kerasrl.Demonstrations.load(self.demos)
            demos = demos[seed % len(demos)] if self.one_demo else demos
            agent = kerasrl.DQfD(env, demos=demos, seed=seed)
        agent.fit(self.steps, verbose=0)
        return agent.evaluate(EPISODES, seed=seed).mean_return / self.reward_factor


class HandOver:
    """The lowest evaluation in 100,000 steps, as a percentage of the pre-trained score."""

    target = 80

    def measure(self, seed: int) -> float:
        agent = kerasrl.DQfD(LANDER, demos="lunar_lander", seed=seed)
        evaluation = kerasrl.callbacks.Evaluation(LOOK_EVERY, EPISODES)
        scores = np.array(agent.fit(100_000, callbacks=[evaluation], verbose=0)["eval_return"])
        return 100 * np.nanmin(scores[1:]) / scores[0]


@dataclass(frozen=True)
class StepsInOneEnvironment:
    """Steps until the judge passes an agent that has a single environment object."""

    workload: Any
    target: int

    def measure(self, seed: int) -> float:
        judge = Judge(self.workload)
        agent = kerasrl.DQN(gym.make(self.workload.env), seed=seed)
        agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
        return judge.result["steps"] if judge.result["solved"] else np.inf


def is_met(task: Any, figure: float) -> bool:
    return (
        figure <= task.target if isinstance(task, StepsInOneEnvironment) else figure >= task.target
    )


TASKS: dict[str, Any] = {
    "lander, 10 demonstrations, no steps": FinalScore(LANDER, 0, 200, "lunar_lander"),
    "lander, hand-over, % kept": HandOver(),
    "lander, 1 demonstration": FinalScore(LANDER, 50_000, 200, "lunar_lander", one_demo=True),
    "car, 10 demonstrations": FinalScore("MountainCar-v0", 200_000, -105, "mountain_car"),
    "cartpole, one environment, steps": StepsInOneEnvironment(WORKLOADS["dqn_cartpole"], 28_000),
    "lander, one environment, steps": StepsInOneEnvironment(WORKLOADS["dqn_lunar"], 60_000),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "rewards x100": {"reward_factor": 100},
    "rewards x0.01": {"reward_factor": 0.01},
    "observations x1000 + 5000": {"stretched": True},
}
for name, task in {
    "cartpole": ("CartPole-v1", 100_000, 475),
    "acrobot": ("Acrobot-v1", 100_000, -100),
    "lander": (LANDER, 300_000, 200),
}.items():
    TASKS |= {f"{name}, {how}": FinalScore(*task, **changes) for how, changes in VARIANTS.items()}


def measure(job: tuple[str, int]) -> float:
    return TASKS[job[0]].measure(job[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only tasks with any of these")
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103, 104, 105])
    args = parser.parse_args()
    names = [name for name in TASKS if any(word in name for word in args.words)]

    os.environ.update(TF_NUM_INTRAOP_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a core for each run
    print("| Task | Target | Each seed | Met |\n|---|---|---|---|")
    missed = False
    with multiprocessing.get_context("spawn").Pool() as pool:
        results = pool.imap(measure, [(name, seed) for name in names for seed in args.seeds])
        for name in names:
            scores, target = [next(results) for _ in args.seeds], TASKS[name].target
            met = sum(is_met(TASKS[name], score) for score in scores)
            missed |= met < 0.8 * len(scores)
            each = ", ".join(f"{score:.0f}" for score in scores)
            print(f"| {name} | {target} | {each} | {met} of {len(scores)} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
