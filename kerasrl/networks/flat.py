"""Many variables as one vector, so that an optimiser step is a single pass."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf


class FlatLayout:
    """Values by variable are keyed by the variable's id."""

    def __init__(self, variables: Sequence[keras.Variable]) -> None:
        self.variables = list(variables)
        self._sizes = [math.prod(variable.shape) for variable in variables]
        self.size = sum(self._sizes)

    def read(self) -> np.ndarray:
        return np.concatenate([variable.numpy().ravel() for variable in self.variables])

    def write(self, flat: np.ndarray) -> None:
        views = self.views(flat)
        for variable in self.variables:
            variable.assign(views[id(variable)].copy())

    def views(self, flat: np.ndarray) -> dict[int, np.ndarray]:
        """Each variable's part of `flat`, uncopied."""
        parts = np.split(flat, np.cumsum(self._sizes)[:-1])
        return {id(v): part.reshape(v.shape) for v, part in zip(self.variables, parts, strict=True)}

    def split(self, flat: tf.Tensor) -> dict[int, tf.Tensor]:
        @tf.custom_gradient
        def pieces(flat: tf.Tensor) -> tuple[Any, Any]:
            # Outside XLA, `tf.split` would copy the weights at every call; a slice shares them.
            starts = np.cumsum([0, *self._sizes]).tolist()
            parts = [tf.slice(flat, [a], [n]) for a, n in zip(starts, self._sizes, strict=False)]
            return parts, lambda *gradients: tf.concat(gradients, 0)

        pairs = zip(self.variables, pieces(tf.convert_to_tensor(flat)), strict=True)
        return {id(variable): tf.reshape(part, variable.shape) for variable, part in pairs}

    def join(self, values: Mapping[int, tf.Tensor]) -> tf.Tensor:
        return tf.concat([tf.reshape(values[id(v)], [-1]) for v in self.variables], 0)
