"""One call's off-policy updates: the compiled call, and taking in what it found."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import FusedUpdate, Outcome
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.batch import Batch
from kerasrl.replay.replay import Replay, Sampled


class Learner:
    """Slow updates, those with convolutions, run in a thread while the environments step.

    Their results are always taken in at the next call, never when they happen to be ready, so a
    run stays exact.
    """

    def __init__(
        self,
        update: Callable[[Batch, tf.Tensor], Outcome],
        network: TrainedNetwork,
        replay: Replay,
        batch_size: int,
    ) -> None:
        self._network, self._replay = network, replay
        shapes = Outcome(td_error=(batch_size,), loss=())
        self._fused = FusedUpdate(update, shapes, network.acting.fetch, network.graph.trains_in_xla)
        self._thread = ThreadPoolExecutor(1) if network.learns_aside else None
        self._running: Future[tuple[Outcome, np.ndarray]] | None = None
        self._rows: Sampled = []
        self.loss = float("nan")

    def start(
        self, batches: Batch, reward_unit: float, n: int, just_before: Callable[[], None]
    ) -> None:
        """The last call may still be running, and all that can be is done before waiting for it."""
        run = self._fused.staged(batches, reward_unit, n)
        self._finish()
        just_before()
        self._rows, self._network.is_model_stale = self._replay.sampled, True
        if self._thread is None:
            self._take_in(*run())
            return
        must_trace = not self._fused.is_compiled(batches)
        self._running = self._thread.submit(run)
        self._network.wait = self._running.exception  # a failure is raised by `_finish`
        if must_trace:
            self._running.result()

    def _finish(self) -> None:
        if self._running:
            running, self._running = self._running, None
            self._take_in(*running.result())

    def _take_in(self, outcome: Outcome, weights: np.ndarray) -> None:
        self.loss = float(outcome.loss.mean())
        self._network.take_in(weights, self.loss)
        self._replay.prioritise(outcome.td_error, self._rows)

    def get_state(self) -> list[Any] | None:
        """The results that are still to be taken in."""
        if self._running is None:
            return None
        outcome, weights = self._running.result()
        return [*outcome, np.asarray(weights), self._rows]

    def set_state(self, state: list[Any] | None, has_same_rows: bool) -> None:
        if state is not None:
            *outcome, weights, rows = state
            self._rows = rows if has_same_rows else []
            if self._thread is None:  # saved where this network had to learn in a thread
                weights = self._network.acting.fetch().numpy()
            self._running = Future()
            self._running.set_result((Outcome(*outcome), weights))
