"""Runs many updates in one compiled call, since a call costs several times a small update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.quiet import without_start_up_logs
from kerasrl.replay.batch import Batch


class Outcome(NamedTuple):
    """What an update reports."""

    td_error: Any  # [batch], as priorities should rank it
    loss: Any


class FusedUpdate:
    """Repeats `update(batch, reward_unit)` over the leading axis of its batches.

    Outside XLA, each update is a call of its own.
    """

    def __init__(
        self,
        update: Callable[[Batch, tf.Tensor], Outcome],
        fetch: Callable[[], tf.Tensor],
        in_xla: bool,
    ) -> None:
        self._update, self._fetch = update, fetch
        self._in_xla = in_xla
        self._compiled: dict[int, Any] = {}

    def __call__(self, batches: Batch, reward_unit: float, n: int) -> tuple[Outcome, np.ndarray]:
        """Runs the first `n` updates. Returns their outcomes, stacked, and then `fetch()`."""
        fields, unit = tf.nest.flatten(batches), np.float32(reward_unit)
        if self._in_xla:
            *outcome, fetched = self._call(self._many, batches, [np.int32(n), unit, *fields])
            return Outcome(*(values[:n] for values in outcome)), fetched
        calls = [self._call(self._one, batches, [unit, *(f[i] for f in fields)]) for i in range(n)]
        td_errors, losses, weights = zip(*calls, strict=True)
        return Outcome(np.stack(td_errors), np.stack(losses)), weights[-1]

    def is_compiled(self, batches: Batch) -> bool:
        return len(tf.nest.flatten(batches)) in self._compiled

    def _call(self, function: Any, example: Batch, arrays: list[Any]) -> list[np.ndarray]:
        tensors = [tf.convert_to_tensor(array) for array in arrays]
        # Shapes never change, but masks join the batch when an environment first gives one.
        if compiled := self._compiled.get(key := len(tf.nest.flatten(example))):
            return [result.numpy() for result in compiled(*tensors)]
        with without_start_up_logs():
            traced = tf.function(
                lambda *inputs: function(example, *inputs),
                jit_compile=self._in_xla,
                autograph=False,
            )
            self._compiled[key] = traced.get_concrete_function(*tensors)
            return self._call(function, example, arrays)

    def _one(self, example: Batch, reward_unit: tf.Tensor, *fields: tf.Tensor) -> list[tf.Tensor]:
        outcome = self._update(tf.nest.pack_sequence_as(example, fields), reward_unit)
        return [*outcome, self._fetch()]

    def _many(
        self, example: Batch, n: tf.Tensor, reward_unit: tf.Tensor, *fields: tf.Tensor
    ) -> list[tf.Tensor]:
        def body(i: tf.Tensor, logs: list[tf.TensorArray]) -> tuple[Any, ...]:
            batch = tf.nest.pack_sequence_as(example, [tf.gather(f, i) for f in fields])
            outcome = self._update(batch, reward_unit)
            return i + 1, [log.write(i, x) for log, x in zip(logs, outcome, strict=True)]

        size, batch_size = example.reward.shape
        shapes = Outcome(td_error=(batch_size,), loss=())
        logs = [tf.TensorArray(tf.float32, size, element_shape=shape) for shape in shapes]
        _, logs = tf.while_loop(lambda i, _: i < n, body, (0, logs))
        return [*(log.stack() for log in logs), self._fetch()]
