"""Runs many updates in one compiled call, since a call costs several times a small update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.quiet import without_start_up_logs

_LARGEST_CALL_BYTES = 2**26


def updates_that_fit(wanted: int, batch_bytes: int) -> int:
    """How many batches to give one call. Only pictures bring it under `wanted`."""
    return min(wanted, max(1, _LARGEST_CALL_BYTES // batch_bytes))


class Outcome(NamedTuple):
    """What an off-policy update reports."""

    td_error: Any  # [batch], as priorities should rank it
    loss: Any


class FusedUpdate:
    """Repeats `update(batch, reward_unit)` over the leading axis of its batches.

    Outside XLA, each update is a call of its own.
    """

    def __init__(
        self,
        update: Callable[[Any, tf.Tensor], Any],
        shapes: Any,
        fetch: Callable[[], tf.Tensor],
        in_xla: bool,
        is_last: Callable[[Any], Any] = lambda outcome: False,
    ) -> None:
        """`shapes` is the named tuple that `update` returns, holding each field's shape.

        A call ends early after an outcome that `is_last`.
        """
        self._update, self._shapes, self._fetch = update, shapes, fetch
        self._in_xla, self._is_last = in_xla, is_last
        self._compiled: dict[int, Any] = {}

    def __call__(self, batches: Any, reward_unit: float, n: int) -> tuple[Any, np.ndarray]:
        """Runs the first `n` updates. Returns their outcomes, stacked, and then `fetch()`."""
        return self.staged(batches, reward_unit, n)()

    def staged(self, batches: Any, reward_unit: float, n: int) -> Callable[[], tuple[Any, Any]]:
        """Hands the batches to TensorFlow now, and returns the rest of the call."""
        fields, unit = tf.nest.flatten(batches), np.float32(reward_unit)
        outcome_of = type(self._shapes)
        calls = [[np.int32(n), unit, *fields]]
        if not self._in_xla:
            calls = [[unit, *(field[i] for field in fields)] for i in range(n)]
        inputs = [[tf.convert_to_tensor(array) for array in call] for call in calls]

        def all_at_once() -> tuple[Any, np.ndarray]:
            *outcome, done, fetched = self._call(self._many, batches, inputs[0])
            return outcome_of(*(values[:done] for values in outcome)), fetched

        def one_by_one() -> tuple[Any, np.ndarray]:
            outcomes = []
            for tensors in inputs:
                outcomes.append(outcome_of(*self._call(self._one, batches, tensors)))
                if self._is_last(outcomes[-1]):
                    break
            return outcome_of(*map(np.stack, zip(*outcomes, strict=True))), self._fetch().numpy()

        return all_at_once if self._in_xla else one_by_one

    def is_compiled(self, batches: Any) -> bool:
        return len(tf.nest.flatten(batches)) in self._compiled

    def _call(self, function: Any, example: Any, tensors: list[tf.Tensor]) -> list[np.ndarray]:
        # Shapes never change, but masks join the batch when an environment first gives one.
        if compiled := self._compiled.get(key := len(tf.nest.flatten(example))):
            return [result.numpy() for result in compiled(*tensors)]
        structure = tf.nest.map_structure(lambda _: 0, example)  # so that no batch is kept alive
        with without_start_up_logs():
            traced = tf.function(
                lambda *inputs: function(structure, *inputs),
                jit_compile=self._in_xla,
                autograph=False,
            )
            self._compiled[key] = traced.get_concrete_function(*tensors)
            return self._call(function, example, tensors)

    def _one(self, structure: Any, reward_unit: tf.Tensor, *fields: tf.Tensor) -> list[tf.Tensor]:
        return list(self._update(tf.nest.pack_sequence_as(structure, fields), reward_unit))

    def _many(
        self, structure: Any, n: tf.Tensor, reward_unit: tf.Tensor, *fields: tf.Tensor
    ) -> list[tf.Tensor]:
        def body(i: tf.Tensor, end: tf.Tensor, logs: list[tf.TensorArray]) -> tuple[Any, ...]:
            batch = tf.nest.pack_sequence_as(structure, [tf.gather(f, i) for f in fields])
            outcome = self._update(batch, reward_unit)
            logs = [log.write(i, x) for log, x in zip(logs, outcome, strict=True)]
            return i + 1, tf.where(self._is_last(outcome), i, end), logs

        size = fields[0].shape[0]
        logs = [tf.TensorArray(tf.float32, size, element_shape=shape) for shape in self._shapes]
        done, _, logs = tf.while_loop(lambda i, end, _: i < end, body, (0, n, logs))
        return [*(log.stack() for log in logs), done, self._fetch()]
