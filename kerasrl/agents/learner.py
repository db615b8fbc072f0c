"""One call's updates: sampling, the compiled call, and taking in what it found."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import FusedUpdate, Outcome
from kerasrl.errors import NonFiniteError
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.batch import Batch
from kerasrl.replay.replay import Replay


class Learner:
    """Slow updates, those with convolutions, run in a thread while the environments step.

    Their results are always taken in at the next call, never when they happen to be ready, so a
    run stays exact.
    """

    def __init__(
        self, update: Callable[[Batch, tf.Tensor], Outcome], network: TrainedNetwork, replay: Replay
    ) -> None:
        self._network, self._replay = network, replay
        self._fused = FusedUpdate(update, network.acting.fetch, network.graph.trains_in_xla)
        self._thread = ThreadPoolExecutor(1) if network.learns_aside else None
        self._running: Future[tuple[Outcome, np.ndarray]] | None = None
        self.loss = float("nan")

    def start(self, batches: Batch, n: int) -> None:
        arguments = batches, self._network.units.reward.unit, n
        self._network.is_model_stale = True
        if self._thread is None:
            self._take_in(*self._fused(*arguments))
            return
        must_trace = not self._fused.is_compiled(batches)
        self._running = self._thread.submit(self._fused, *arguments)
        self._network.wait = self._running.exception  # a failure is raised by `finish`
        if must_trace:
            self._running.result()

    def finish(self) -> None:
        if self._running:
            running, self._running = self._running, None
            self._take_in(*running.result())

    def _take_in(self, outcome: Outcome, weights: np.ndarray) -> None:
        self.loss = float(outcome.loss.mean())
        if not (np.isfinite(self.loss) and np.isfinite(weights).all()):
            raise NonFiniteError(
                f"The loss or the weights stopped being finite after "
                f"{int(self._network.descent.count):,} updates. Is learning_rate="
                f"{self._network.descent.rate} too high, or an observation or reward too large "
                "for float32?"
            )
        self._network.acting.adopt(weights)
        self._replay.prioritise(outcome.td_error)

    def get_state(self) -> list[Any] | None:
        """The results that are still to be taken in."""
        if self._running is None:
            return None
        outcome, weights = self._running.result()
        return [*outcome, np.asarray(weights), self._replay.get_sampled()]

    def set_state(self, state: list[Any] | None, has_same_rows: bool) -> None:
        if state is not None:
            *outcome, weights, sampled = state
            self._replay.set_sampled(sampled if has_same_rows else [])
            self._running = Future()
            self._running.set_result((Outcome(*outcome), weights))
