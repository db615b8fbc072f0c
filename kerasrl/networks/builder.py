"""Makes layers. Each gets a name, a dtype and a seed, so building touches no global state."""

import math
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers


class Normaliser(NamedTuple):
    """The layer that puts a leaf of the observation into units."""

    layer: layers.Layer
    shape: tuple[int, ...]  # the leaf's, with 1 on each axis whose entries share a unit
    rows: slice | None = None  # its place in the first dense kernel, if it goes straight there
    background: layers.Layer | None = None  # takes each pixel's mean off a screen beforehand


class Builder:
    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator
        self.inputs: dict[str, Any] = {}  # by their name in frames
        self.encoded: dict[str, Any] = {}  # each leaf, normalised or one-hot
        self.normalisers: dict[str, Normaliser] = {}

    def seed(self) -> int:
        return int(self.generator.integers(2**31))

    def layer(self, kind: type[layers.Layer], name: str, *args: Any, **kwargs: Any) -> Any:
        return kind(*args, name=f"net.{name}", dtype="float32", **kwargs)

    def weighted(self, kind: type[layers.Layer], name: str, *args: Any, **kwargs: Any) -> Any:
        """A layer with a kernel."""
        initializer = keras.initializers.GlorotUniform(self.seed())
        return self.layer(kind, name, *args, kernel_initializer=initializer, **kwargs)

    def dense(self, name: str, units: int, start: float | None = None) -> layers.Dense:
        """With `start`, every output is that until the layer learns."""
        if start is None:
            return self.weighted(layers.Dense, name, units)
        bias = keras.initializers.Constant(start)
        return self.layer(layers.Dense, name, units, None, True, "zeros", bias)

    def affine(self, name: str) -> layers.Layer:
        """(x - moving_mean) * gamma. `Normalization` would cache its variables."""
        options = {"epsilon": 0.0, "center": False, "trainable": False}
        return self.layer(layers.BatchNormalization, name, **options)

    def reshape(self, name: str, x: Any, *shape: int) -> Any:
        """One entry of `shape` may be -1."""
        rest = math.prod(x.shape[1:]) // abs(math.prod(shape))
        shape = tuple(rest if size == -1 else size for size in shape)
        return x if x.shape[1:] == shape else self.layer(layers.Reshape, name, shape)(x)

    def mean(self, name: str, x: Any, rows: int) -> Any:
        """The mean of `x` laid out in that many rows."""
        column = self.reshape(f"{name}_rows", x, rows, -1)
        return self.layer(layers.GlobalAveragePooling1D, name, "channels_last")(column)

    def concatenate(self, name: str, parts: list[Any]) -> Any:
        return parts[0] if len(parts) == 1 else self.layer(layers.Concatenate, name)(parts)
