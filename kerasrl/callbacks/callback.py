"""The base of all callbacks, and how their state reaches a checkpoint."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

type Logs = dict[str, float]


class Callback:
    """Override any of the hooks. Set `self.agent.stop_training = True` to end the `fit`."""

    agent: Agent
    needs_evaluation = False  # if true, `fit` adds an `Evaluation` when it is given none

    def on_train_begin(self, logs: Logs) -> None: ...

    def on_pretrain_end(self, logs: Logs) -> None:
        """What is put in `logs` joins the row of metrics that follows."""

    def on_episode_end(self, episode: int, logs: Logs) -> None:
        """`episode` counts from 0, and `logs` has its "return" and "length"."""

    def on_step_end(self, steps: int, logs: Logs) -> None:
        """After all copies have stepped. Putting anything in `logs` makes a row of metrics."""

    def on_log(self, steps: int, logs: Logs) -> None:
        """`logs` is a finished row of metrics, with "eval_return" after an evaluation."""

    def on_tick(self) -> None:
        """Between steps, and between calls of pre-training, when every other hook has run."""

    def on_train_end(self, logs: Logs) -> None:
        """At the planned end, a stop or an interruption, but not after an error."""

    def close(self) -> None:
        """Last of all, even after an error."""

    def get_state(self) -> Any:
        """Arrays and plain values for the checkpoint."""

    def set_state(self, state: Any) -> None:
        """Gets that state back, in the first `fit` after loading that has such a callback."""


class CallbackStates:
    """Matches saved states to callbacks by class name, and by order within a class."""

    def __init__(self) -> None:
        self._loaded: dict[str, Any] = {}
        self._attached: dict[str, Callback] = {}

    def attach(self, agent: Agent, callbacks: Sequence[Callback]) -> None:
        seen: Counter[str] = Counter()
        self._attached = {}
        for callback in callbacks:
            name = type(callback).__name__
            key = f"{name} {seen[name]}"
            seen[name] += 1
            callback.agent = agent
            self._attached[key] = callback
            if key in self._loaded:
                callback.set_state(self._loaded.pop(key))

    def get_state(self) -> dict[str, Any]:
        states = {key: callback.get_state() for key, callback in self._attached.items()}
        return self._loaded | {key: state for key, state in states.items() if state is not None}

    def set_state(self, state: dict[str, Any]) -> None:
        self._loaded = state
