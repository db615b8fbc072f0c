"""A network as a function of flat weights, so that one Keras model serves every copy of them."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from kerasrl.networks.flat import FlatLayout
from kerasrl.networks.heads import Values
from kerasrl.networks.network import Network
from kerasrl.networks.small_maps import is_product

_CONVOLUTIONS = tuple(getattr(layers, name) for name in dir(layers) if "Conv" in name)


class Graph:
    """The flat weights hold what is learnt, and then any moving statistics of the user's model."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._models: dict[tuple[int, ...], tuple[keras.Model, list[str]]] = {}
        self._encoder = keras.Model(
            [network.inputs[name] for name in network.encoded],
            list(network.encoded.values()),
            name="encoder",
        )
        spreads = [noisy.spread for noisy in network.noisy]
        distinct = list({id(x): x for x in network.outputs}.values())
        holders = [self._model(distinct)[0], *network.head.outside, *spreads]
        self.learnt = [variable for holder in holders for variable in holder.trainable_variables]

        own = network.own._flatten_layers() if network.own else []
        moving = {id(v) for x in own if x.trainable for v in x._non_trainable_variables}
        rest = network.own.non_trainable_variables if network.own else []
        self.statistics = [v for v in rest if id(v) in moving and v.dtype == "float32"]
        self.flat = FlatLayout(self.learnt + self.statistics)
        folded = [variable for layer in network.head.folded for variable in layer.weights]
        self.shown = FlatLayout(self.flat.variables + folded)  # all that acting needs
        # Frozen weights and seeds, which every copy of the weights shares.
        self.shared = [v for v in rest if not any(v is other for other in self.statistics)]

        parts = network.model._flatten_layers()
        self.supports_xla = all(layer.supports_jit for layer in parts)
        # oneDNN learns with convolutions several times faster than XLA does.
        has_convolution = any(isinstance(x, _CONVOLUTIONS) and not is_product(x) for x in parts)
        self.trains_in_xla = self.supports_xla and not has_convolution

    def values(self, weights: tf.Tensor, noise: Mapping[str, Any] = {}) -> dict[int, Any]:
        """Every variable's value under these flat weights, and one draw of NoisyNet's noise."""
        values = self.flat.split(weights)
        values |= self.network.head.fold(values)
        for noisy in self.network.noisy:
            if noisy.into in noise:
                changes = noisy.perturbation(values, noise)
                for variable, change in zip(noisy.mean.weights, changes, strict=True):
                    values[id(variable)] += change
        return values

    def with_folded(self, weights: Any) -> tf.Tensor:
        """Flat weights, extended to the layout `shown`."""
        if not self.network.head.folded:
            return tf.convert_to_tensor(weights)
        return self.shown.join(self.values(weights))

    def run(self, outputs: list[Any], values: Values, frames: Mapping[str, Any]) -> list[tf.Tensor]:
        model, names = self._model(outputs)
        inputs = self._inputs(names, frames)
        with self._scope(model, values):
            return keras.tree.flatten(model(inputs, training=False))

    def train(
        self, outputs: list[Any], values: Values, frames: Mapping[str, Any]
    ) -> tuple[list[tf.Tensor], Any, dict[int, tf.Tensor]]:
        """As `run`, with dropout. Adds the layers' own losses, and their new moving statistics."""
        model, names = self._model(outputs)
        inputs = self._inputs(names, frames)
        with self._scope(model, values) as scope:
            results = keras.tree.flatten(model(inputs, training=True))
            penalty = sum(tf.reduce_sum(loss) for loss in model.losses)
        for variable in self.shared:
            if (value := scope.get_current_value(variable)) is not None:
                variable.assign(value)
        return results, penalty, {id(v): scope.get_current_value(v) for v in self.statistics}

    def input_names(self, outputs: list[Any]) -> list[str]:
        is_noisy = self.network.noisy and outputs[0] is self.network.exploring
        noise = {name for noisy in self.network.noisy for name in noisy.widths}
        return [name for name in self.network.inputs if is_noisy or name not in noise]

    def _inputs(self, names: list[str], frames: Mapping[str, Any]) -> list[tf.Tensor]:
        encode = self.in_xla(lambda leaves: keras.tree.flatten(self._encoder(leaves)))
        encoded = encode([frames[name] for name in self.network.encoded])
        return encoded + [frames[name] for name in names[len(encoded) :]]

    def in_xla(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """For passes over large arrays, which XLA fuses even where it can't take the whole."""
        if self.trains_in_xla or not tf.inside_function():
            return function
        return tf.function(function, jit_compile=True, autograph=False)

    def _scope(self, model: keras.Model, values: Values) -> keras.StatelessScope:
        mapping = [(v, values[id(v)]) for v in model.variables if id(v) in values]
        return keras.StatelessScope(mapping, collect_losses=True)

    def _model(self, outputs: list[Any]) -> tuple[keras.Model, list[str]]:
        if (key := tuple(map(id, outputs))) not in self._models:
            names = self.input_names(outputs)
            inputs = [(self.network.inputs | self.network.encoded)[name] for name in names]
            self._models[key] = keras.Model(inputs, outputs, name="graph"), names
        return self._models[key]
