"""The weights that an agent acts with: copies that change only when an update is taken in."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import Frames
from kerasrl.networks.compiled import CompiledModel
from kerasrl.networks.graph import Graph
from kerasrl.networks.inference import NumpyModel
from kerasrl.quiet import without_start_up_logs

Runner = Callable[[Frames], np.ndarray]


class NumpyActing:
    """The average weights play best. The online ones explore, and their jitter helps."""

    def __init__(self, graph: Graph, average: Any, online: Any) -> None:
        self._graph, self._weights = graph, (average, online)
        self._on_host = np.zeros((2, graph.shown.size), np.float32)
        # One function folds after an update and after loading, so both give the same bits.
        self._fold = tf.function(
            lambda both: tf.stack([graph.with_folded(row) for row in tf.unstack(both)]),
            jit_compile=True,
            autograph=False,
        )
        with without_start_up_logs():
            self.refresh()

    def fetch(self) -> tf.Tensor:
        """What an update's call returns for `adopt`."""
        return tf.stack([tf.convert_to_tensor(weights) for weights in self._weights])

    def adopt(self, fetched: np.ndarray) -> None:
        self._on_host[:] = self._fold(fetched) if self._graph.network.head.folded else fetched

    def refresh(self) -> None:
        """After any other change of the weights or the units."""
        self.adopt(self.fetch().numpy())
        parts = self._graph.network
        average, online = (self._graph.shown.views(row) for row in self._on_host)
        self.scores: Runner = NumpyModel(parts.inputs, parts.outputs[0], average)
        self.features: Runner = NumpyModel(parts.inputs, parts.features, average)
        self.online_scores: Runner = NumpyModel(parts.inputs, parts.outputs[0], online)
        self.noisy_scores: Runner = NumpyModel(parts.inputs, parts.exploring, online)

    def get_state(self) -> None:
        return None

    def set_state(self, state: None) -> None:
        self.refresh()


class CompiledActing:
    """The same for a model with no NumPy form. Exploring goes on while an update runs."""

    def __init__(self, graph: Graph, online: Any, show_average: Callable[[], object]) -> None:
        """`show_average` puts the average weights into the model's own variables."""
        self._graph, self._online, parts = graph, online, graph.network
        self._copies = {
            id(v): tf.Variable(v.numpy(), trainable=False) for v in graph.shown.variables
        }
        self._copy = tf.function(self._assign, autograph=False)

        def averaged(output: Any) -> Runner:
            model = CompiledModel(graph, output, {})

            def run(frames: Frames) -> np.ndarray:
                show_average()
                return model(frames)

            return run

        self.scores, self.features = averaged(parts.outputs[0]), averaged(parts.features)
        self.online_scores: Runner = CompiledModel(graph, parts.outputs[0], self._copies)
        self.noisy_scores: Runner = CompiledModel(graph, parts.exploring, self._copies)
        self.refresh()

    def _assign(self, weights: tf.Tensor) -> None:
        values = self._graph.values(weights)
        for key, copy in self._copies.items():
            copy.assign(values[key])

    def fetch(self) -> tf.Tensor:
        """Only enough to show whether the weights are finite."""
        return tf.reduce_sum(self._online)

    def adopt(self, fetched: np.ndarray) -> None:
        self.refresh()

    def refresh(self) -> None:
        self._copy(tf.convert_to_tensor(self._online))

    def get_state(self) -> np.ndarray:
        return self._graph.flat.join(self._copies).numpy()

    def set_state(self, state: Any) -> None:
        self._copy(tf.constant(state))
