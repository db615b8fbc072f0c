"""A model's trainable weights as one vector, so that an optimiser step is a single pass."""

import math

import keras
import numpy as np
import tensorflow as tf


class FlatLayout:
    def __init__(self, model: keras.Model) -> None:
        self._variables = model.trainable_variables
        self._shapes = [tuple(variable.shape) for variable in self._variables]
        self._sizes = [math.prod(shape) for shape in self._shapes]
        self.size = sum(self._sizes)

    def read(self) -> np.ndarray:
        return np.concatenate([variable.numpy().ravel() for variable in self._variables])

    def write(self, flat: np.ndarray) -> None:
        views = self.views(flat)
        for variable in self._variables:
            variable.assign(views[id(variable)].copy())

    def views(self, flat: np.ndarray) -> dict[int, np.ndarray]:
        """Each variable's part of `flat`, uncopied, by the variable's id."""
        parts = np.split(flat, np.cumsum(self._sizes)[:-1])
        triples = zip(self._variables, parts, self._shapes, strict=True)
        return {id(variable): part.reshape(shape) for variable, part, shape in triples}

    def tensors(self, flat: tf.Tensor) -> list[tf.Tensor]:
        parts = tf.split(flat, self._sizes)
        return [tf.reshape(part, shape) for part, shape in zip(parts, self._shapes, strict=True)]
