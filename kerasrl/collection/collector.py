"""An agent's environments: those it trains in, and those it is evaluated in."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kerasrl.collection.held_out import holders
from kerasrl.collection.source import EnvSource
from kerasrl.collection.stepper import Step, Stepper
from kerasrl.errors import EnvError

_MAX_EVALUATION_STREAMS = 16


class Collector:
    """Training episodes are running, or parked as a stored state, or not there at all.

    Parked episodes are put back only when training goes on, so loading an agent to act with it
    touches no environment, and saving it again loses nothing.
    """

    def __init__(self, source: EnvSource | None, n: int) -> None:
        self._source, self._n = source, n
        self.missing = "This agent was made from spaces alone, so it has no environment."
        self.evaluation_streams = min(n, _MAX_EVALUATION_STREAMS)
        self.is_running = False
        self._parked: dict[str, Any] | None = None
        self._should_say_if_lost = False

    @property
    def source(self) -> EnvSource:
        if self._source is None:
            raise EnvError(self.missing)
        return self._source

    @property
    def has_source(self) -> bool:
        return self._source is not None

    def is_source(self, env: Any) -> bool:
        return self._source is not None and env == self._source.recipe

    @cached_property
    def stepper(self) -> Stepper:
        return self._new_stepper(self._n)

    @cached_property
    def _evaluator(self) -> Stepper:
        if holders([self.source.first]):  # one pass of one stream, which no worker would speed up
            return self.source.stepper(1)
        return self._new_stepper(self.evaluation_streams)

    def _new_stepper(self, n: int) -> Stepper:
        if self.source.vectorize == "none":
            return self.source.stepper(n)
        from kerasrl.collection.workers.stepper import WorkerStepper  # most runs never need it

        return WorkerStepper(self.source, n)

    def start(self, seed: int) -> Sequence[int]:
        """Gets training episodes running. Returns the streams that begin a new one."""
        began: Sequence[int] = range(self._n)
        if self._parked is None:
            self.stepper.reset(seed)
        else:
            began = self.stepper.set_state(self._parked, seed)
        if began and self._should_say_if_lost:
            warnings.warn(
                f"{self.source.name} can't be put back where it was, so {len(began)} open "
                "episode(s) end as truncated and new ones start. Training goes on, but not bit "
                "for bit. An environment with get_state and set_state resumes exactly.",
                stacklevel=2,
            )
        self.is_running, self._parked, self._should_say_if_lost = True, None, False
        return began

    def step(self, actions: np.ndarray) -> Step:
        # If the step raises, the streams are in no known state, and must start again.
        self.is_running = False
        step = self.stepper.step(actions)
        self.is_running = True
        return step

    def lend(self) -> Stepper:
        """A stepper to evaluate or record in. If there is only one, training is parked."""
        if not self.source.exists_once:
            return self._evaluator
        self.park()
        return self.stepper

    def park(self) -> None:
        self._parked, self.is_running = self.get_state(), False

    def abandon(self) -> None:
        """Forgets the training episodes."""
        self.is_running, self._parked = False, None

    def close(self) -> None:
        if self._source is not None and not self._source.exists_once:
            self.park()
            self._source.close()
            for name in ("stepper", "_evaluator"):
                if stepper := vars(self).pop(name, None):
                    stepper.close()

    def get_state(self) -> dict[str, Any] | None:
        return self.stepper.get_state() if self.is_running else self._parked

    def set_state(self, state: dict[str, Any] | None) -> None:
        self.is_running, self._parked, self._should_say_if_lost = False, state, state is not None
