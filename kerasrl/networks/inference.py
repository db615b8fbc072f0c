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
            is_relu = {"relu": True, "linear": False}[layer.activation.__name__]
            return _dense(weights[id(layer.kernel)], weights[id(layer.bias)], is_relu)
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
            return lambda x: _multi_hot(x, layer.num_tokens)
        case layers.Concatenate():
            return lambda *parts: np.concatenate(parts, axis=-1)
        case layers.Add():
            return np.add
        case layers.Subtract():
            return np.subtract
    raise NotImplementedError(f"{type(layer).__name__} has no NumPy form")


def _dense(kernel: np.ndarray, bias: np.ndarray, is_relu: bool) -> Operation:
    bias, zero = bias[None], np.zeros((1, len(bias)), np.float32)

    def dense(x: np.ndarray) -> np.ndarray:
        y = x.dot(kernel)
        y += bias
        return np.maximum(y, zero, out=y) if is_relu else y

    return dense


def _multi_hot(indices: np.ndarray, width: int) -> np.ndarray:
    encoded = np.zeros((len(indices), width), np.float32)
    encoded[np.arange(len(indices))[:, None], indices.astype(np.intp)] = 1
    return encoded
