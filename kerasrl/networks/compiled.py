"""Acting through a compiled call, for a model that has no NumPy form."""

from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import Frames
from kerasrl.networks.graph import Graph
from kerasrl.quiet import without_start_up_logs

_LARGEST_BATCH = 256


class CompiledModel:
    """Batches are padded to a power of two, so that few sizes are ever compiled."""

    def __init__(self, graph: Graph, output: Any, values: dict[int, tf.Variable]) -> None:
        """`values` stand in for the model's variables, by their id."""
        self._names = names = graph.input_names([output])

        def run(*inputs: tf.Tensor) -> tf.Tensor:
            return graph.run([output], values, dict(zip(names, inputs, strict=True)))[0]

        self._function = tf.function(run, jit_compile=graph.supports_xla, autograph=False)
        self._compiled: dict[int, Any] = {}

    def __call__(self, frames: Frames) -> np.ndarray:
        inputs = [frames[name] for name in self._names]
        starts = range(0, len(inputs[0]), _LARGEST_BATCH)
        return np.concatenate([self._run([x[i:][:_LARGEST_BATCH] for x in inputs]) for i in starts])

    def _run(self, inputs: list[np.ndarray]) -> np.ndarray:
        n = len(inputs[0])
        size = 1 << (n - 1).bit_length()
        if size > n:
            inputs = [np.resize(x, (size, *x.shape[1:])) for x in inputs]
        tensors = [tf.convert_to_tensor(x) for x in inputs]
        if compiled := self._compiled.get(size):
            return compiled(*tensors).numpy()[:n]
        with without_start_up_logs():
            self._compiled[size] = self._function.get_concrete_function(*tensors)
            return self._compiled[size](*tensors).numpy()[:n]
