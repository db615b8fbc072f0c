"""Periodic evaluation, and what acts on its score."""

import math
import os
from typing import Any

from kerasrl.callbacks.callback import Callback, Logs
from kerasrl.checkpoint import file
from kerasrl.settings.config import count


class Evaluation(Callback):
    """Adds "eval_return" and "eval_std" to the metrics.

    It runs every `every` steps, after pre-training and at the end, on the same episodes each time.
    The defaults are the agent's `eval_freq`, `eval_episodes` and environment.
    """

    def __init__(
        self, every: int | None = None, episodes: int | None = None, env: Any = None
    ) -> None:
        self._every = None if every is None else count("every", every, minimum=1)
        self._episodes = None if episodes is None else count("episodes", episodes, minimum=1)
        self._env = env
        self._due_since: int | None = None

    def on_train_begin(self, logs: Logs) -> None:
        self._interval = self._every or self.agent.settings.eval_freq

    def on_pretrain_end(self, logs: Logs) -> None:
        if self._interval and (self._env is not None or self.agent.collector.has_source):
            self._evaluate(logs)

    def on_step_end(self, steps: int, logs: Logs) -> None:
        agent = self.agent
        if not self._interval:
            return
        falls_due = steps % self._interval < agent.settings.n_envs or steps >= agent.planned_steps
        if falls_due and self._due_since is None:
            self._due_since = steps
        if self._due_since is not None and not self._must_wait(steps - self._due_since):
            self._due_since = None
            self._evaluate(logs)

    def _must_wait(self, waited: int) -> bool:
        """An environment that exists once finishes its episode first, unless that never ends."""
        agent = self.agent
        source = agent.collector.source
        is_shared = self._env is None or agent.collector.is_source(self._env)
        if not (source.exists_once and is_shared and agent.tally.lengths.any()):
            return False
        # The episodes of a vector environment never end together.
        patience = source.time_limit or agent.settings.eval_max_steps
        return agent.settings.n_envs == 1 and waited < patience

    def _evaluate(self, logs: Logs) -> None:
        settings = self.agent.settings
        episodes = self._episodes or settings.eval_episodes
        # An offset keeps these episodes apart from those of a user's evaluate(seed=0).
        result = self.agent.evaluate(episodes, seed=2**32 + (settings.seed or 0), env=self._env)
        logs.update(eval_return=result.mean_return, eval_std=result.std_return)
        logs.update({f"validation/{name}": value for name, value in result.statistics.items()})

    def get_state(self) -> int | None:
        return self._due_since

    def set_state(self, state: int) -> None:
        self._due_since = state


class KeepBest(Callback):
    """Saves the agent, without replay, whenever an evaluation beats this run's best in the file."""

    needs_evaluation = True

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = file.checkpoint_name(path)

    def on_train_begin(self, logs: Logs) -> None:
        # The file is asked, not the checkpoint, which may be older than it.
        self.best = -math.inf
        if self.path.exists():
            header = file.header_of(self.path)
            if header["run_id"] == self.agent.run_id and header["score"] is not None:
                self.best = header["score"]

    def on_log(self, steps: int, logs: Logs) -> None:
        if logs.get("eval_return", -math.inf) > self.best:
            self.best = logs["eval_return"]
            self.agent.save(self.path, replay=False, score=self.best)


class StopAtScore(Callback):
    """Ends the `fit` when an evaluation's mean return reaches `score`."""

    needs_evaluation = True

    def __init__(self, score: float) -> None:
        self.score = float(score)

    def on_log(self, steps: int, logs: Logs) -> None:
        if logs.get("eval_return", -math.inf) >= self.score:
            self.agent.stop_training = True
