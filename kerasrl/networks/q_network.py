"""The Keras model from raw observations to action values, of stock layers only.

Every layer is given a name, a dtype and a seed, so building reads and changes no global state.
"""

import math
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from kerasrl.collection.spaces import Layout, Leaf, categories
from kerasrl.settings.dqn import DQNSettings


class Network(NamedTuple):
    """A model, and the layers that a change of units touches."""

    model: keras.Model
    in_training: keras.Model  # gives a list: the model's output, then any that only training needs
    normalisers: dict[str, tuple[layers.Layer, slice]]  # by leaf, with its place in the features
    readers: list[layers.Dense]  # take the normalised features
    writers: list[layers.Dense]  # give the values before they are scaled
    value_scale: layers.Layer


def q_network(
    layout: Layout, n_actions: int, settings: DQNSettings, generator: np.random.Generator
) -> Network:
    def dense(name: str, units: int) -> layers.Dense:
        initializer = keras.initializers.GlorotUniform(int(generator.integers(2**31)))
        return _layer(layers.Dense, name, units, kernel_initializer=initializer)

    inputs, encoded, normalisers, width = {}, [], {}, 0
    for index, leaf in enumerate(layout.leaves):
        inputs[leaf.name], x = _flattened(leaf, index)
        if categories(leaf.space) is None:
            normaliser = _affine(f"normalise_{index}")
            normalisers[leaf.name] = normaliser, slice(width, width + x.shape[-1])
            x = normaliser(x)
        encoded.append(x)
        width += x.shape[-1]
    x = encoded[0] if len(encoded) == 1 else _layer(layers.Concatenate, "features")(encoded)

    torso = [dense(f"hidden_{i}", units) for i, units in enumerate(settings.hidden)]
    for i, layer in enumerate(torso):
        x = layer(x)
        if settings.layer_norm:
            x = _layer(layers.LayerNormalization, f"layer_norm_{i}", center=False, scale=False)(x)
        x = _layer(layers.ReLU, f"relu_{i}")(x)
    if settings.dueling:
        head = [dense("advantage", n_actions), dense("value", 1)]
        q = _dueling(*(layer(x) for layer in head))
    else:
        head = [dense("q", n_actions)]
        q = head[0](x)
    value_scale = _affine("reward_units")
    beside = [dense("log_noise", n_actions)] if settings.noise_weighting else []
    outputs = [value_scale(q), *(layer(x) for layer in beside)]
    model = keras.Model(layout.nest(inputs), outputs[0], name="q_network")
    in_training = keras.Model(layout.nest(inputs), outputs, name="in_training")
    return Network(model, in_training, normalisers, torso[:1] or head + beside, head, value_scale)


def _layer(kind: type[layers.Layer], name: str, *args: Any, **kwargs: Any) -> Any:
    return kind(*args, name=f"net.{name}", dtype="float32", **kwargs)


def _affine(name: str) -> layers.Layer:
    """(x - moving_mean) * gamma. Unlike `Normalization`, it reads its variables at each call."""
    return _layer(layers.BatchNormalization, name, epsilon=0.0, center=False, trainable=False)


def _flattened(leaf: Leaf, index: int) -> tuple[Any, Any]:
    """A leaf's input, and that as one row of numbers, with categories one-hot."""
    shape, counted = leaf.space.shape, categories(leaf.space)
    # Keras wants the inputs in a dictionary to be named after their keys.
    key = leaf.path[0] if len(leaf.path) == 1 else None
    name = key if isinstance(key, str) and key.isidentifier() else f"observation.{index}"
    x = source = keras.Input(shape, dtype="float32", name=name)
    if len(shape) != 1:
        x = _layer(layers.Reshape, f"flatten_{index}", (math.prod(shape),))(x)
    if counted:
        starts, counts = (np.ravel(values).astype(np.int64) for values in counted)
        width = int(counts.max())
        x = _layer(layers.Rescaling, f"offset_{index}", 1.0, (-starts).tolist())(x)
        # XLA can't compile this layer's "multi_hot" mode.
        x = _layer(layers.CategoryEncoding, f"one_hot_{index}", width, "one_hot")(x)
        x = _layer(layers.Reshape, f"one_hots_{index}", (len(counts) * width,))(x)
    return source, x


def _dueling(advantage: Any, value: Any) -> Any:
    """V + A - mean(A) (Wang et al., 2016)."""
    column = _layer(layers.Reshape, "advantage_column", (advantage.shape[-1], 1))(advantage)
    mean = _layer(layers.GlobalAveragePooling1D, "mean_advantage", "channels_last")(column)
    baseline = _layer(layers.Subtract, "baseline")([value, mean])
    return _layer(layers.Add, "q")([advantage, baseline])
