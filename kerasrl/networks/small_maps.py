"""A convolution over a few cells as one matrix product, which is many times faster in XLA."""

import itertools
import math

import numpy as np
import tensorflow as tf
from keras import layers

_MOST_CELLS = 25


def as_product(layer: layers.Conv2D, shape: tuple[int, int]) -> None:
    """Changes how `layer` computes on maps of this shape, if they are small. It stays stock."""
    cells = math.prod(shape)
    if cells > _MOST_CELLS or layer.strides != (1, 1) or layer.padding != "same":
        return
    # Whether each tap of the kernel, centred on an output cell, falls on each input cell.
    reach = np.zeros((*shape, *shape, *layer.kernel_size), np.float32)
    for source, output in itertools.product(np.ndindex(shape), repeat=2):
        tap = np.subtract(source, output) + (np.array(layer.kernel_size) - 1) // 2
        if ((tap >= 0) & (tap < layer.kernel_size)).all():
            reach[(*source, *output, *tap)] = 1
    reach = reach.reshape(cells * cells, -1)

    def convolution_op(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        *_, channels, filters = kernel.shape
        if layer.kernel_size == (1, 1):
            product = tf.reshape(inputs, (-1, channels)) @ kernel[0, 0]
        else:
            blocks = tf.matmul(reach, tf.reshape(kernel, (-1, channels * filters)))
            blocks = tf.transpose(tf.reshape(blocks, (cells, cells, channels, -1)), (0, 2, 1, 3))
            matrix = tf.reshape(blocks, (cells * channels, cells * filters))
            product = tf.reshape(inputs, (-1, cells * channels)) @ matrix
        return tf.reshape(product, (-1, *shape, filters))

    layer.convolution_op = convolution_op


def is_product(layer: layers.Layer) -> bool:
    return "convolution_op" in vars(layer)
