"""Keeps a network's input and output scales in step with the data."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from kerasrl.collection.spaces import Frames
from kerasrl.maths.normalisation import FeatureScale, RewardScale
from kerasrl.networks.flat import FlatLayout
from kerasrl.networks.network import Network

# Values run to about a hundred reward units, and layers learn outputs of a few units fastest.
VALUE_GAIN = 4.0
# A feature whose spread jumps by more than this was as good as constant. What was learnt from it
# was noise, and carrying that over would make the values explode.
_LARGEST_CARRIED_GROWTH = 16.0
_ENOUGH_VALUES = 2**15


class Units:
    def __init__(self, network: Network, flat: FlatLayout) -> None:
        self._network, self._flat = network, flat
        self.reward = RewardScale()
        self._features = {
            # Where no kernel can make up for a new unit, it is kept for as long as it will do.
            name: FeatureScale(math.prod(shape), None if rows else _LARGEST_CARRIED_GROWTH)
            for name, (_, shape, rows, _) in network.normalisers.items()
        }
        self._backgrounds: dict[str, np.ndarray] = {}
        self.write()

    def cover(self, seen: Sequence[Frames], rewards: np.ndarray) -> np.ndarray | None:
        """Widens the units to cover these data.

        If any changed, returns the factors for the flat weights that keep the outputs as they were.
        The units must then be written.
        """
        growths = {}
        for name, scale in self._features.items():
            samples = np.concatenate([self._samples(name, frames[name]) for frames in seen])
            if (growth := scale.cover(samples)) is not None:
                growths[name] = np.where(growth > _LARGEST_CARRIED_GROWTH, 1, growth)
        reward_growth = self.reward.cover(rewards)
        if not growths and reward_growth is None:
            return None

        factors = np.ones(self._flat.size, np.float32)
        views = self._flat.views(factors)
        for name, growth in growths.items():
            if rows := self._network.normalisers[name].rows:
                for layer in self._network.readers:
                    views[id(layer.kernel)][rows] *= growth[:, None]
        for layer in self._network.writers:
            for variable in layer.trainable_variables:
                views[id(variable)] /= reward_growth or 1
        return factors

    def _samples(self, name: str, values: np.ndarray) -> np.ndarray:
        """[samples, units]. Where many values share each unit, a few observations are enough."""
        _, shape, _, background = self._network.normalisers[name]
        values = values.reshape(-1, *self._network.inputs[name].shape[1:])
        if background and name not in self._backgrounds:
            self._backgrounds[name] = np.median(values, axis=0).astype(np.float32)
        if shape != values.shape[1:]:
            values = values[:: -(-values.size // _ENOUGH_VALUES)] - self._backgrounds.get(name, 0)
            apart = [axis for axis, size in enumerate(shape, 1) if size > 1]
            values = np.moveaxis(values, apart, range(-len(apart), 0))
        return values.reshape(-1, math.prod(shape))

    def jitter(self, frames: Frames, size: float, generator: np.random.Generator) -> None:
        """Adds noise of `size` units to each real-valued feature, in place."""
        for name, scale in self._features.items():
            if (values := frames[name]).dtype.kind == "f":
                noise = generator.standard_normal(values.shape, np.float32)
                values += noise * (size * scale.unit).reshape(self._network.normalisers[name].shape)

    def write(self) -> None:
        for name, (layer, *_) in self._network.normalisers.items():
            centre, gain = self._features[name].affine()
            layer.moving_mean.assign(centre.astype(np.float32))
            layer.gamma.assign(gain.astype(np.float32))
        for name, pixels in self._backgrounds.items():
            cast(Any, self._network.normalisers[name].background).moving_mean.assign(pixels.ravel())
        if scale := self._network.value_scale:
            scale.gamma.assign(np.full(scale.gamma.shape, VALUE_GAIN * self.reward.unit, "float32"))

    def get_state(self) -> dict[str, Any]:
        features = {name: scale.get_state() for name, scale in self._features.items()}
        return {
            "features": features,
            "backgrounds": self._backgrounds,
            "reward": self.reward.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        for name, scale in self._features.items():
            scale.set_state(state["features"][name])
        self._backgrounds = dict(state["backgrounds"])
        self.reward.set_state(state["reward"])
        self.write()
