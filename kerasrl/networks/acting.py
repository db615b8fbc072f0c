"""The weights that an agent acts with: copies that change only when an update is taken in."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import Frames
from kerasrl.networks.compiled import CompiledModel
from kerasrl.networks.graph import Graph
from kerasrl.networks.inference import NumpyModel
from kerasrl.quiet import without_start_up_logs

type Runner = Callable[[Frames], np.ndarray]


class Acting(ABC):
    """The average weights play best. The online ones explore, and their jitter helps."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._parts = graph, graph.network
        self._runners: dict[tuple[int, bool], Runner] = {}

    def run(self, output: Any, frames: Frames, is_average: bool = False) -> np.ndarray:
        """One of the network's tensors, for these frames."""
        key = id(output), is_average
        if key not in self._runners:
            self._runners[key] = self._runner(output, is_average)
        return self._runners[key](frames)

    def scores(self, frames: Frames) -> np.ndarray:
        return self.run(self._parts.outputs[0], frames, is_average=True)

    def exploring(self, frames: Frames) -> np.ndarray:
        return self.run(self._parts.exploring, frames)

    @abstractmethod
    def _runner(self, output: Any, is_average: bool) -> Runner: ...


class NumpyActing(Acting):
    """Raises NotImplementedError if a layer has no NumPy form."""

    def __init__(self, graph: Graph, average: Any, online: Any) -> None:
        super().__init__(graph)
        self._weights = average, online
        self._on_host = np.zeros((2, graph.shown.size), np.float32)
        self._runner(self._parts.outputs[0], True)
        # One function folds after an update and after loading, so both give the same bits.
        self._fold = tf.function(
            lambda both: tf.stack([graph.with_folded(row) for row in tf.unstack(both)]),
            jit_compile=True,
            autograph=False,
        )
        with without_start_up_logs():
            self.refresh()

    def _runner(self, output: Any, is_average: bool) -> Runner:
        weights = self._graph.shown.views(self._on_host[0 if is_average else 1])
        return NumpyModel(self._parts.inputs, output, weights)

    def fetch(self) -> tf.Tensor:
        """What an update's call returns for `adopt`."""
        return tf.stack([tf.convert_to_tensor(weights) for weights in self._weights])

    def adopt(self, fetched: np.ndarray) -> None:
        self._on_host[:] = self._fold(fetched) if self._parts.head.folded else fetched

    def refresh(self) -> None:
        """After any other change of the weights or the units."""
        self.adopt(np.stack([weights.numpy() for weights in self._weights]))
        self._runners.clear()

    def get_state(self) -> None:
        return None

    def set_state(self, state: None) -> None:
        self.refresh()


class CompiledActing(Acting):
    """For a model with no NumPy form. Exploring goes on while an update runs."""

    def __init__(self, graph: Graph, online: Any, show_average: Callable[[], object]) -> None:
        """`show_average` puts the average weights into the model's own variables."""
        super().__init__(graph)
        self._online, self._show_average = online, show_average
        self._copies = {
            id(v): tf.Variable(v.numpy(), trainable=False) for v in graph.shown.variables
        }
        self._copy = tf.function(self._assign, autograph=False)
        self.refresh()

    def _runner(self, output: Any, is_average: bool) -> Runner:
        if not is_average:
            return CompiledModel(self._graph, output, self._copies)
        model = CompiledModel(self._graph, output, {})

        def run(frames: Frames) -> np.ndarray:
            self._show_average()
            return model(frames)

        return run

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
