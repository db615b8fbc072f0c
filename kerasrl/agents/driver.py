"""The one training driver: it advances an agent, and tells the callbacks."""

import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasrl.agents.interruption import Interruption
from kerasrl.callbacks.callback import Callback, Logs
from kerasrl.callbacks.evaluation import Evaluation, StopAtScore
from kerasrl.callbacks.logs import History
from kerasrl.callbacks.progress import Progress
from kerasrl.callbacks.run_folder import RunFolder
from kerasrl.errors import EnvError, NonFiniteError, SettingsError

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


def train(
    agent: Agent,
    steps: int,
    out: str | os.PathLike[str] | None,
    own_callbacks: Sequence[Callback],
    verbose: int,
) -> dict[str, list[float]]:
    own = [own_callbacks] if isinstance(own_callbacks, Callback) else list(own_callbacks)
    for callback in own:
        if not isinstance(callback, Callback):
            raise SettingsError(f"{callback!r} isn't an instance of kerasrl.callbacks.Callback.")
    if steps and not agent.collector.has_source:
        raise EnvError(agent.collector.missing)
    s, history = agent.settings, History()
    callbacks = [*own, history]
    if s.stop_at is not None:
        callbacks.append(StopAtScore(s.stop_at))
    if out is not None:
        callbacks += RunFolder(Path(out).expanduser()).claim(agent)
    if verbose:
        callbacks.append(Progress())
    evaluations = [callback for callback in own if isinstance(callback, Evaluation)]
    if not evaluations and any(callback.needs_evaluation for callback in callbacks):
        evaluations = [Evaluation()]
    # Evaluation goes first, so that every other callback sees its result.
    callbacks = [*evaluations, *(callback for callback in callbacks if callback not in evaluations)]

    agent.planned_steps = agent.steps + -(-steps // s.n_envs) * s.n_envs
    agent.stop_training = False
    agent.callback_states.attach(agent, callbacks)
    with Interruption() as interruption:
        _Driver(agent, callbacks, interruption).run()
    if verbose and steps and not agent.updates:
        print("Nothing is learnt yet: the first update comes after more steps.", flush=True)
    return history.columns()


class _Driver:
    def __init__(
        self, agent: Agent, callbacks: Sequence[Callback], interruption: Interruption
    ) -> None:
        self._agent, self._callbacks, self._interruption = agent, callbacks, interruption
        self._last_row = (agent.steps, agent.seconds)
        self._clock_zero = time.perf_counter() - agent.seconds
        self._on_tick, self._on_step_end = self._hooks("on_tick"), self._hooks("on_step_end")

    def _hooks(self, name: str) -> list[Any]:
        """The callbacks' methods of that name, but for those that do nothing."""
        hooks = (getattr(callback, name) for callback in self._callbacks)
        return [h for h in hooks if getattr(h, "__func__", None) is not getattr(Callback, name)]

    def _tell(self, name: str, *args: Any) -> None:
        for hook in self._hooks(name):
            hook(*args)

    def run(self) -> None:
        agent = self._agent
        try:
            self._tell("on_train_begin", {})
            while agent.pretrain_updates_left and self._may_go_on():
                agent.pretrain()
                if not agent.pretrain_updates_left:
                    logs: Logs = {}
                    self._tell("on_pretrain_end", logs)
                    self._log(logs)
                self._tick()
            while agent.steps < agent.planned_steps and self._may_go_on():
                self._step()
                self._tick()
            self._tell("on_train_end", agent.metrics())
        finally:
            _ = agent.model  # brings up to date a reference that the user may hold
            self._tell("close")

    def _may_go_on(self) -> bool:
        return not (self._agent.stop_training or self._interruption.received)

    def _step(self) -> None:
        agent = self._agent
        before = agent.steps
        try:
            episodes = agent.advance()
        except NonFiniteError as error:
            raise NonFiniteError(f"{error} Training stopped at step {before:,}.") from None
        for number, episode in enumerate(episodes, agent.tally.finished - len(episodes)):
            result = {"return": episode.total_reward, "length": episode.length}
            self._tell("on_episode_end", number, result)
        logs: Logs = {}
        for hook in self._on_step_end:
            hook(agent.steps, logs)
        interval = agent.settings.log_interval
        is_last = agent.stop_training or agent.steps >= agent.planned_steps
        if logs or is_last or agent.steps // interval > before // interval:
            self._log(logs)

    def _log(self, logs: Logs) -> None:
        agent = self._agent
        steps, seconds = agent.steps, time.perf_counter() - self._clock_zero
        rate = (steps - self._last_row[0]) / (seconds - self._last_row[1]) if steps else math.nan
        self._last_row = (steps, seconds)
        row = agent.metrics() | {"seconds": seconds, "steps_per_second": rate} | logs
        self._tell("on_log", steps, row)

    def _tick(self) -> None:
        self._agent.seconds = time.perf_counter() - self._clock_zero
        for hook in self._on_tick:
            hook()
