"""Runs a small Keras model in NumPy, where one call costs microseconds and not hundreds."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import layers

from kerasrl.collection.spaces import Frames, Layout

Operation = Callable[..., np.ndarray]


class NumpyModel:
    """The model's layers as a list of NumPy operations.

    `weights` has the trainable arrays by their variable's id; changing them in place takes effect
    at once. Other variables are read now, so a change in those needs a new `NumpyModel`.
    """

    def __init__(
        self, model: keras.Model, layout: Layout, weights: Mapping[int, np.ndarray]
    ) -> None:
        self._names = [leaf.name for leaf in layout.leaves]
        slots = {id(leaf.of(model.input)): slot for slot, leaf in enumerate(layout.leaves)}
        self._program: list[tuple[Operation, list[int]]] = []
        for layer in model.layers:
            if not isinstance(layer, layers.InputLayer):
                sources = [slots[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
                self._program.append((_operation(layer, weights), sources))
                slots[id(layer.output)] = len(slots)

    def __call__(self, frames: Frames) -> np.ndarray:
        values = [frames[name].astype(np.float32, copy=False) for name in self._names]
        for operation, sources in self._program:
            if len(sources) == 1:
                values.append(operation(values[sources[0]]))
            else:
                values.append(operation(*[values[source] for source in sources]))
        return values[-1]


def _operation(layer: Any, weights: Mapping[int, np.ndarray]) -> Operation:
    match layer:
        case layers.Dense():
            return _dense(weights[id(layer.kernel)], weights[id(layer.bias)])
        case layers.ReLU():
            zero = np.zeros((1, layer.input.shape[-1]), np.float32)
            return lambda x: np.maximum(x, zero)
        case layers.LayerNormalization():
            return _layer_norm(layer.input.shape[-1], layer.epsilon)
        case layers.BatchNormalization():
            centre = layer.moving_mean.numpy()
            gain = layer.gamma.numpy() / np.sqrt(layer.moving_variance.numpy() + layer.epsilon)
            return (lambda x: (x - centre) * gain) if centre.any() else (lambda x: x * gain)
        case layers.Reshape():
            shape = tuple(layer.target_shape)
            return lambda x: x.reshape(len(x), *shape)
        case layers.GlobalAveragePooling1D():
            share = np.full(layer.input.shape[1], 1 / layer.input.shape[1], np.float32)
            return lambda x: share @ x
        case layers.Rescaling():
            scale, offset = np.float32(layer.scale), np.array(layer.offset, np.float32)
            return lambda x: x * scale + offset
        case layers.CategoryEncoding():
            tokens = np.arange(layer.num_tokens, dtype=np.float32)
            return lambda x: (x[..., None] == tokens).astype(np.float32)
        case layers.Concatenate():
            return lambda *parts: np.concatenate(parts, axis=-1)
        case layers.Add():
            return np.add
        case layers.Subtract():
            return np.subtract
    raise NotImplementedError(f"{type(layer).__name__} has no NumPy form")


def _dense(kernel: np.ndarray, bias: np.ndarray) -> Operation:
    bias = bias[None]

    def dense(x: np.ndarray) -> np.ndarray:
        y = x.dot(kernel)
        y += bias
        return y

    return dense


def _layer_norm(width: int, epsilon: float) -> Operation:
    share = np.full((width, 1), 1 / width, np.float32)  # a product is quicker than `mean`

    def layer_norm(x: np.ndarray) -> np.ndarray:
        y = x - x.dot(share)
        y /= np.sqrt(np.square(y).dot(share) + epsilon)
        return y

    return layer_norm
