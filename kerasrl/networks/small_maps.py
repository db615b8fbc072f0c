"""A convolution over a few cells or columns as a matrix product, which XLA runs far faster."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from keras import layers

type Convolution = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
_MOST_CELLS = 25
_WIDEST_ROW = 192  # columns times filters


def as_product(layer: layers.Conv2D, shape: tuple[int, int], is_window: bool = False) -> None:
    """Changes how `layer` computes on maps of this shape, where that is faster. It stays stock.

    A window's rows are steps, and it may have any number of them.
    """
    if layer.strides != (1, 1) or layer.padding != "same":
        return
    if math.prod(shape) <= _MOST_CELLS:
        layer.convolution_op = _pointwise if layer.kernel_size == (1, 1) else _whole(layer, shape)
    elif is_window and layer.kernel_size[1] == 1:
        layer.convolution_op = _along_rows
    elif is_window and shape[1] * layer.filters <= _WIDEST_ROW:
        layer.convolution_op = _by_rows(layer, shape[1])


def _pointwise(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    channels, filters = kernel.shape[-2:]
    product = tf.reshape(inputs, (-1, channels)) @ tf.reshape(kernel, (channels, filters))
    return tf.reshape(product, (-1, *inputs.shape[1:-1], filters))


def _along_rows(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """For a kernel one column wide: each cell's neighbours above and below become channels."""
    size, height = kernel.shape[0], inputs.shape[1]
    padded = tf.pad(inputs, [(0, 0), ((size - 1) // 2, size // 2), (0, 0), (0, 0)])
    neighbours = tf.concat([padded[:, i : i + height] for i in range(size)], axis=-1)
    return _pointwise(neighbours, tf.reshape(kernel, (-1, kernel.shape[-1])))


def _by_rows(layer: layers.Conv2D, width: int) -> Convolution:
    """A whole row is one cell, whose kernel is banded."""
    reach = _reach((width,), layer.kernel_size[1:])

    def convolve(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        (size, _, channels, filters), height = kernel.shape, inputs.shape[1]
        banded = tf.einsum("sot,htcf->hscof", reach, kernel)
        rows = tf.reshape(inputs, (-1, height, 1, width * channels))
        product = _along_rows(rows, tf.reshape(banded, (size, 1, width * channels, -1)))
        return tf.reshape(product, (-1, height, width, filters))

    return convolve


def _whole(layer: layers.Conv2D, shape: tuple[int, int]) -> Convolution:
    cells = math.prod(shape)
    reach = _reach(shape, layer.kernel_size).reshape(cells * cells, -1)

    def convolve(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        *_, channels, filters = kernel.shape
        blocks = tf.matmul(reach, tf.reshape(kernel, (-1, channels * filters)))
        blocks = tf.transpose(tf.reshape(blocks, (cells, cells, channels, -1)), (0, 2, 1, 3))
        matrix = tf.reshape(blocks, (cells * channels, cells * filters))
        product = tf.reshape(inputs, (-1, cells * channels)) @ matrix
        return tf.reshape(product, (-1, *shape, filters))

    return convolve


def _reach(shape: tuple[int, ...], size: tuple[int, ...]) -> np.ndarray:
    """[input cell, output cell, tap]: whether that tap, centred on the output, falls on it."""
    reach = np.zeros((*shape, *shape, *size), np.float32)
    for source, output in itertools.product(np.ndindex(shape), repeat=2):
        tap = np.subtract(source, output) + (np.array(size) - 1) // 2
        if ((tap >= 0) & (tap < size)).all():
            reach[(*source, *output, *tap)] = 1
    return reach


def is_product(layer: layers.Layer) -> bool:
    return "convolution_op" in vars(layer)
