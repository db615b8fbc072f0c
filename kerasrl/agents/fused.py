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
    """Repeats `update(batch, reward_unit)` over the leading axis of its batches."""

    def __init__(
        self, update: Callable[[Batch, tf.Tensor], Outcome], fetch: Callable[[], tf.Tensor]
    ) -> None:
        self._update, self._fetch = update, fetch
        self._compiled: dict[int, Any] = {}

    def __call__(self, batches: Batch, reward_unit: float, n: int) -> tuple[Outcome, np.ndarray]:
        """Runs the first `n` updates. Returns their outcomes, stacked, and then `fetch()`."""
        arrays = [np.int32(n), np.float32(reward_unit), *tf.nest.flatten(batches)]
        tensors = [tf.convert_to_tensor(array) for array in arrays]
        # Shapes never change, but masks join the batch when an environment first gives one.
        if compiled := self._compiled.get(len(tensors)):
            results = compiled(*tensors)
        else:
            with without_start_up_logs():
                compiled = self._compiled[len(tensors)] = self._trace(batches, tensors)
                results = compiled(*tensors)
        *outcome, fetched = (result.numpy() for result in results)
        return Outcome(*(values[:n] for values in outcome)), fetched

    def _trace(self, example: Batch, tensors: list[tf.Tensor]) -> Any:
        structure = tf.nest.map_structure(lambda _: None, example)
        size, batch_size = example.action.shape

        def repeat(n: tf.Tensor, reward_unit: tf.Tensor, *fields: tf.Tensor) -> list[tf.Tensor]:
            def body(i: tf.Tensor, logs: list[tf.TensorArray]) -> tuple[Any, ...]:
                batch = tf.nest.pack_sequence_as(structure, [tf.gather(f, i) for f in fields])
                outcome = self._update(batch, reward_unit)
                return i + 1, [log.write(i, x) for log, x in zip(logs, outcome, strict=True)]

            shapes = Outcome(td_error=(batch_size,), loss=())
            logs = [tf.TensorArray(tf.float32, size, element_shape=shape) for shape in shapes]
            _, logs = tf.while_loop(lambda i, _: i < n, body, (0, logs))
            return [*(log.stack() for log in logs), self._fetch()]

        return tf.function(repeat, jit_compile=True, autograph=False).get_concrete_function(
            *tensors
        )
