"""The one clock and the one judge that every side is measured by."""

import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np

from benchmarks.workloads import TIME_LIMIT, EqualSettings, TimeToSolved

Policy = Callable[[np.ndarray], np.ndarray]
EPISODES_AT_ONCE = 10


def play(env_id: str, policy: Policy, first_seed: int) -> float:
    """Mean return of ten episodes. The batch keeps its size, so that no side compiles again."""
    envs = [gym.make(env_id) for _ in range(EPISODES_AT_ONCE)]
    observations = np.stack([env.reset(seed=first_seed + i)[0] for i, env in enumerate(envs)])
    playing, total = set(range(EPISODES_AT_ONCE)), 0.0
    while playing:
        actions = policy(observations)
        for i in sorted(playing):
            observations[i], reward, terminated, truncated, _ = envs[i].step(actions[i])
            total += float(reward)
            if terminated or truncated:
                playing.remove(i)
    return total / EPISODES_AT_ONCE


class Judge:
    """Times a run from its own creation, leaving out the time that it spends judging."""

    def __init__(self, workload: TimeToSolved, limit: float = TIME_LIMIT) -> None:
        self.workload, self._limit = workload, limit
        self.result: dict[str, float] = {}
        self._next_look = workload.judge_every
        self._start = time.perf_counter()

    def is_over(self, steps: int, policy: Policy) -> bool:
        """Call after every step; true once the task is solved or time is up."""
        seconds = time.perf_counter() - self._start
        if seconds >= self._limit:
            self.result = {"seconds": self._limit, "steps": steps, "solved": False}
        elif steps >= self._next_look:
            self._next_look += self.workload.judge_every
            if self._passes(policy, first_seed=1_000_000 + steps):
                self.result = {"seconds": seconds, "steps": steps, "solved": True}
            self._start = time.perf_counter() - seconds
        return bool(self.result)

    def _passes(self, policy: Policy, first_seed: int) -> bool:
        def mean_return(rounds: range) -> float:
            seeds = (first_seed + EPISODES_AT_ONCE * i for i in rounds)
            return float(np.mean([play(self.workload.env, policy, seed) for seed in seeds]))

        return all(mean_return(r) >= self.workload.solved_at for r in (range(1), range(1, 6)))


def steps_per_second(workload: EqualSettings, train: Callable[[int], object]) -> dict[str, float]:
    """`train(n)` takes n more steps."""
    train(workload.warm_up_steps)
    start = time.perf_counter()
    train(workload.timed_steps)
    return {"steps_per_second": workload.timed_steps / (time.perf_counter() - start)}
