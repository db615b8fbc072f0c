"""A leaf of the observation as a network's input: numbers normalised, categories one-hot."""

import math
from typing import Any

import keras
import numpy as np
from keras import layers

from kerasrl.collection.pictures import SCREEN_SIDE, spatial_axes
from kerasrl.collection.spaces import Leaf, categories
from kerasrl.networks.builder import Builder, Normaliser


class Encoder:
    """Make one for each leaf, and call one of its methods, once."""

    def __init__(self, build: Builder, leaf: Leaf, index: int) -> None:
        self._build, self.leaf, self.index = build, leaf, index
        self.shape: tuple[int, ...] = leaf.space.shape
        name = leaf.input_name(index)
        self._input = build.inputs[leaf.name] = keras.Input(self.shape, dtype="float32", name=name)

    def vector(self) -> Any:
        """[batch, features]."""
        return self._encoded(())

    def sequence(self) -> Any:
        """[batch, steps, features], from a leaf whose first axis is time."""
        return self._encoded((0,))

    def panel(self) -> Any:
        """[batch, steps, assets, features], from a leaf with those axes."""
        return self._encoded((0, 1))

    def picture(self, is_sequence: bool = False) -> Any:
        """[batch, height, width, channels], or with steps after the batch."""
        spatial = [axis + len(self.shape) for axis in self._spatial_axes]
        return self._encoded((0, *spatial) if is_sequence else tuple(spatial))

    def as_given(self, is_picture: bool) -> Any:
        """In the leaf's own shape, with one more axis if it is one-hot."""
        if categories(self.leaf.space):
            return self._reshape("shaped", self.vector(), *self.shape, -1)
        if not is_picture:
            return self._reshape("shaped", self.vector(), *self.shape or (1,))
        order = self._order([axis + len(self.shape) for axis in self._spatial_axes])
        x = self._reshape("shaped", self.picture(), *(self.shape[axis] for axis in order))
        return self._permute("turn_back", x, np.argsort(order).tolist())

    @property
    def _spatial_axes(self) -> tuple[int, int]:
        return spatial_axes(self.leaf.step_shape)

    def _encoded(self, kept: tuple[int, ...]) -> Any:
        x = self._build.encoded[self.leaf.name] = self._encode(kept)
        return x

    def _encode(self, kept: tuple[int, ...]) -> Any:
        """The `kept` axes go first and share their units. The others are laid flat after them."""
        build, index, order = self._build, self.index, self._order(kept)
        sizes = [self.shape[axis] for axis in kept]
        x = self._permute("turn", self._input, order)
        if counted := categories(self.leaf.space):
            starts, counts = (np.transpose(a, order).ravel().astype(np.int64) for a in counted)
            x = self._reshape("flatten", x, math.prod(self.shape))
            x = build.layer(layers.Rescaling, f"offset_{index}", 1.0, (-starts).tolist())(x)
            # XLA can't compile this layer's "multi_hot" mode.
            encoding = (f"one_hot_{index}", int(counts.max()), "one_hot")
            x = build.layer(layers.CategoryEncoding, *encoding)(x)
            return self._reshape("one_hots", x, *sizes, -1)
        shared = tuple(1 if axis in kept else size for axis, size in enumerate(self.shape))
        layer = build.affine(f"normalise_{index}")
        background = None
        if len(kept) > 1 and min(sizes[-2:]) >= SCREEN_SIDE:
            # What moves on a screen is small, and would be lost beside what stands still.
            background = build.affine(f"background_{index}")
            x = background(self._reshape("pixels", self._input, -1))
            x = self._permute("turn", self._reshape("screen", x, *self.shape), order)
        build.normalisers[self.leaf.name] = Normaliser(layer, shared, background=background)
        return layer(self._reshape("flatten", x, *sizes, -1))

    def _order(self, first: Any) -> list[int]:
        return [*first, *(axis for axis in range(len(self.shape)) if axis not in first)]

    def _permute(self, name: str, x: Any, order: list[int]) -> Any:
        if order == sorted(order):
            return x
        dims = tuple(axis + 1 for axis in order)
        return self._build.layer(layers.Permute, f"{name}_{self.index}", dims)(x)

    def _reshape(self, name: str, x: Any, *shape: int) -> Any:
        return self._build.reshape(f"{name}_{self.index}", x, *shape)
