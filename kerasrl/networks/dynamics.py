"""Curiosity's network: features of an observation, and two small models of how they change."""

import numpy as np
import tensorflow as tf
from keras import layers

from kerasrl.collection.history import WindowLayout
from kerasrl.networks.builder import Builder
from kerasrl.networks.heads import Head, Values
from kerasrl.networks.network import Body, Network, Tower
from kerasrl.settings.agent import AgentSettings

_FEATURES, _HIDDEN = 32, 64


class DynamicsHead(Head):
    def __init__(self, build: Builder, action_width: int) -> None:
        super().__init__(build, _FEATURES, name="state")

        def model(name: str, inputs: int, outputs: int) -> list[layers.Dense]:
            pair = [build.dense(f"{name}_hidden", _HIDDEN), build.dense(name, outputs)]
            for layer, width in zip(pair, (inputs, _HIDDEN), strict=True):
                layer.build((None, width))
            return pair

        self._inverse = model("inverse", 2 * _FEATURES, action_width)
        self._forward = model("forward", _FEATURES + action_width, _FEATURES)
        self.outside = self._inverse + self._forward

    def inverse(self, values: Values, before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
        """Which action led from one to the other."""
        return _run(self._inverse, values, tf.concat([before, after - before], 1))

    def forward(self, values: Values, before: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """The features after the action."""
        return before + _run(self._forward, values, tf.concat([before, action], 1))


def _run(pair: list[layers.Dense], values: Values, x: tf.Tensor) -> tf.Tensor:
    hidden, last = pair
    x = tf.nn.relu(x @ values[id(hidden.kernel)] + values[id(hidden.bias)])
    return x @ values[id(last.kernel)] + values[id(last.bias)]


def dynamics_network(
    layout: WindowLayout, action_width: int, s: AgentSettings, generator: np.random.Generator
) -> Network:
    build = Builder(generator)
    body, tower = Body(build, layout, s), Tower(build, s.model_copy(update={"hidden": (_HIDDEN,)}))
    head = DynamicsHead(build, action_width)
    return body.network("dynamics", [head.chooser(tower(body.features))], head, tower.layers)
