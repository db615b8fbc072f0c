"""Runs a small Keras model in NumPy, where one call costs microseconds and not hundreds.

On one row, broadcasting or a Python number triples the cost of an operation. So a constant has
either no axes, or all of its operand's.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import layers

from kerasrl.collection.spaces import Frames
from kerasrl.networks.small_maps import is_product

type Operation = Callable[..., np.ndarray]
type Read = Callable[[Any], np.ndarray]
_ZERO, _HALF = np.array(0, np.float32), np.array(0.5, np.float32)


class NumpyModel:
    """The layers from `inputs` to `output` as a list of NumPy operations.

    `weights` has arrays by their variable's id; changing them in place takes effect at once.
    Other variables are read now, so a change in those needs a new `NumpyModel`.
    Raises NotImplementedError if a layer has no NumPy form.
    """

    def __init__(
        self, inputs: Mapping[str, Any], output: Any, weights: Mapping[int, np.ndarray]
    ) -> None:
        self._weights, self._names = weights, list(inputs)
        self._program: list[tuple[Operation, list[int]]] = []
        self._result = self._add(output, {id(x): i for i, x in enumerate(inputs.values())})
        used = {self._result, *(source for _, sources in self._program for source in sources)}
        self._names = [name if i in used else "" for i, name in enumerate(self._names)]

    def _add(self, tensor: Any, slots: dict[int, int]) -> int:
        """Appends what computes `tensor`. Returns its slot among the values."""
        if id(tensor) not in slots:
            layer, index, _ = tensor._keras_history
            node = layer._inbound_nodes[index]
            options = keras.tree.flatten(node.arguments.kwargs)
            is_plain = all(option is None or option is False for option in options)
            if not (is_plain and len(node.outputs) == len(node.arguments.args) == 1):
                raise NotImplementedError(f"{layer.name} is called with options")
            sources = [self._add(x, slots) for x in node.input_tensors]
            if type(layer).__name__ in ("Functional", "Sequential"):
                inner = dict(zip(map(id, layer.inputs), sources, strict=True))
                slots[id(tensor)] = self._add(layer.outputs[0], inner)
            else:
                shape = node.input_tensors[0].shape[1:]
                self._program.append((_operation(layer, shape, self._weights), sources))
                slots[id(tensor)] = len(self._names) + len(self._program) - 1
        return slots[id(tensor)]

    def __call__(self, frames: Frames) -> np.ndarray:
        values: list[Any] = [x and frames[x].astype(np.float32, copy=False) for x in self._names]
        for operation, sources in self._program:
            if len(sources) == 1:
                values.append(operation(values[sources[0]]))
            else:
                values.append(operation(*[values[source] for source in sources]))
        return values[self._result]


def _operation(layer: Any, shape: tuple[int, ...], weights: Mapping[int, np.ndarray]) -> Operation:
    """`shape` is that of one row of the layer's input."""

    def read(variable: Any) -> np.ndarray:
        return weights[id(variable)] if id(variable) in weights else variable.numpy()

    def constant(value: Any) -> np.ndarray:
        return np.array(value, np.float32, ndmin=len(shape) + 1 if np.ndim(value) else 0)

    is_stock = getattr(layers, type(layer).__name__, None) is type(layer)
    on_last_axis = np.ravel(getattr(layer, "axis", -1)).tolist() in ([-1], [len(shape)])
    match layer if is_stock and layer.compute_dtype == "float32" else None:
        case layers.Dense(lora_enabled=False):
            return _dense(layer, read, len(shape))
        case layers.Activation():
            return _activation(layer.activation)
        case layers.ReLU(max_value=None, negative_slope=0, threshold=0):
            return _activation(keras.activations.relu)
        case layers.Dropout():
            return lambda x: x
        case layers.LayerNormalization(rms_scaling=False) if on_last_axis:
            return _layer_norm(layer, read, shape[-1])
        case layers.BatchNormalization(trainable=False, center=False, scale=True) if on_last_axis:
            gain = read(layer.gamma) / np.sqrt(read(layer.moving_variance) + layer.epsilon)
            centre, gain = constant(read(layer.moving_mean)), constant(gain)
            return (lambda x: (x - centre) * gain) if centre.any() else (lambda x: x * gain)
        case layers.UnitNormalization(axis=int(axis)):
            return lambda x: x / np.maximum(np.linalg.norm(x, axis=axis, keepdims=True), 1e-12)
        case layers.LSTM(return_sequences=False, go_backwards=False, stateful=False, use_bias=True):
            return _lstm(layer, read)
        case layers.Conv2D(kernel_size=(_, 1), strides=(1, 1), use_bias=True) if is_product(layer):
            return _along_rows(layer, read)
        case layers.Permute():
            return lambda x: x.transpose(0, *layer.dims)
        case layers.Reshape() | layers.Flatten(data_format="channels_last"):
            target = (-1, *layer.compute_output_shape((None, *shape))[1:])
            return lambda x: x.reshape(target)
        case layers.GlobalAveragePooling1D(data_format="channels_last", keepdims=False):
            share = np.full(shape[0], 1 / shape[0], np.float32)
            return lambda x: share @ x
        case layers.Rescaling():
            scale, offset = constant(layer.scale), constant(layer.offset)
            return lambda x: x * scale + offset
        case layers.CategoryEncoding(output_mode="one_hot") if layer.name.startswith("net."):
            tokens = np.arange(layer.num_tokens, dtype=np.float32)
            hot = layer.compute_output_shape((None, *shape))[1:]
            return lambda x: (x[..., None] == tokens).astype(np.float32).reshape(len(x), *hot)
        case layers.Concatenate():
            return lambda *parts: np.concatenate(parts, axis=layer.axis)
        case layers.Add() | layers.Multiply() | layers.Subtract() if not layer._reshape_required:
            pair = getattr(np, type(layer).__name__.lower())
            return lambda *parts: functools.reduce(pair, parts)
    raise NotImplementedError(f"{type(layer).__name__} has no NumPy form")


def _activation(function: Any) -> Operation:
    forms: dict[Any, Operation] = {
        keras.activations.linear: lambda x: x,
        keras.activations.relu: lambda x: np.maximum(x, _ZERO),
        keras.activations.tanh: np.tanh,
        keras.activations.sigmoid: lambda x: _HALF + _HALF * np.tanh(_HALF * x),
    }
    if function not in forms:
        raise NotImplementedError(f"{function} has no NumPy form")
    return forms[function]


def _dense(layer: layers.Dense, read: Read, rank: int) -> Operation:
    kernel, activate = read(layer.kernel), _activation(layer.activation)
    bias = read(layer.bias)[None] if layer.use_bias else _ZERO
    product = np.ndarray.dot if rank == 1 else np.matmul

    def dense(x: np.ndarray) -> np.ndarray:
        y = product(x, kernel)
        y += bias
        return y

    return dense if layer.activation is keras.activations.linear else lambda x: activate(dense(x))


def _along_rows(layer: layers.Conv2D, read: Read) -> Operation:
    kernel, bias, activate = read(layer.kernel), read(layer.bias), _activation(layer.activation)
    size = len(kernel)

    def convolve(x: np.ndarray) -> np.ndarray:
        n, height, *rest = x.shape
        padded = np.zeros((n, height + size - 1, *rest), np.float32)
        padded[:, (size - 1) // 2 :][:, :height] = x
        neighbours = np.concatenate([padded[:, i : i + height] for i in range(size)], axis=-1)
        y = neighbours.reshape(-1, size * rest[-1]).dot(kernel.reshape(-1, layer.filters)) + bias
        return activate(y).reshape(n, height, rest[0], -1)

    return convolve


def _layer_norm(layer: layers.LayerNormalization, read: Read, width: int) -> Operation:
    share = np.full((width, 1), 1 / width, np.float32)  # a product is quicker than `mean`
    epsilon = np.array(layer.epsilon, np.float32)
    gamma, beta = (None if v is None else read(v) for v in (layer.gamma, layer.beta))

    def layer_norm(x: np.ndarray) -> np.ndarray:
        is_one_row, mean = x.size == width, x.dot(share)
        y = x - (mean.squeeze() if is_one_row else mean)
        deviation = np.sqrt(np.square(y).dot(share) + epsilon)
        y /= deviation.squeeze() if is_one_row else deviation
        y = y if gamma is None else y * gamma
        return y if beta is None else y + beta

    return layer_norm


def _lstm(layer: layers.LSTM, read: Read) -> Operation:
    kernel, recurrent, bias = map(read, layer.cell.weights)
    squash, gate = _activation(layer.activation), _activation(layer.recurrent_activation)
    n = layer.units

    def lstm(x: np.ndarray) -> np.ndarray:
        output = cell = np.zeros((len(x), n), np.float32)
        for z in x.swapaxes(0, 1) @ kernel + bias:
            z += output.dot(recurrent)
            gates = gate(z)  # input, forget, (candidate), output
            cell = gates[:, n : 2 * n] * cell + gates[:, :n] * squash(z[:, 2 * n : 3 * n])
            output = gates[:, 3 * n :] * squash(cell)
        return output

    return lstm
