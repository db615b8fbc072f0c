"""What every network is made of: a body, towers of hidden layers, and a record of its parts."""

from typing import Any, NamedTuple

import keras
from keras import layers

from kerasrl.collection.history import WindowLayout
from kerasrl.networks.bodies import BODIES
from kerasrl.networks.builder import Builder, Normaliser
from kerasrl.networks.encoding import Encoder
from kerasrl.networks.heads import Apply, Head
from kerasrl.networks.noisy import NoisyDense
from kerasrl.networks.own import own_body
from kerasrl.settings.agent import NETWORKS, AgentSettings


class Network(NamedTuple):
    """A model, and what training and exploring need to know of it."""

    model: keras.Model
    inputs: dict[str, Any]  # by their name in frames: the observation's leaves, and any others
    encoded: dict[str, Any]  # each leaf, normalised or one-hot
    outputs: list[Any]  # the model's output, then any that only training needs
    features: Any  # what the head takes
    exploring: Any  # what exploring starts from, under any noise on weights
    head: Head
    noisy: list[NoisyDense]
    own: keras.Model | None
    normalisers: dict[str, Normaliser]
    readers: list[layers.Dense]  # take the normalised features
    writers: list[layers.Dense]  # give the values before they are scaled
    value_scale: layers.Layer | None


class Body:
    """From raw observations to `features`."""

    def __init__(self, build: Builder, layout: WindowLayout, s: AgentSettings) -> None:
        self._build, self._own = build, None
        encoders = [Encoder(build, leaf, index) for index, leaf in enumerate(layout.leaves)]
        if s.network in NETWORKS:
            self.features = BODIES[s.network](build, encoders, layout, s)
        else:
            self.features, self._own = own_body(build, encoders, layout, s.network)
        self.inputs = layout.nest(build.inputs)

    def network(
        self, name: str, outputs: list[Any], head: Head, readers: list[layers.Dense], **parts: Any
    ) -> Network:
        """The network on this body. `parts` are those of its fields that it has."""
        build, first = self._build, outputs[0]
        usual: dict[str, Any] = {"features": first, "exploring": first, "value_scale": None}
        return Network(
            model=keras.Model(self.inputs, first, name=name),
            inputs=build.inputs,
            encoded=build.encoded,
            outputs=outputs,
            head=head,
            own=self._own,
            normalisers=build.normalisers,
            readers=readers,
            **(usual | {"noisy": [], "writers": []} | parts),
        )


def plainly(layer: layers.Dense, x: Any) -> Any:
    return layer(x)


class Tower:
    """The `hidden` layers."""

    def __init__(self, build: Builder, s: AgentSettings, name: str = "") -> None:
        self._build, self._settings, self._name = build, s, name
        self.layers = [build.dense(f"{name}hidden_{i}", units) for i, units in enumerate(s.hidden)]

    def __call__(self, x: Any, apply: Apply = plainly, prefix: str = "") -> Any:
        build, s, prefix = self._build, self._settings, prefix + self._name
        for i, layer in enumerate(self.layers):
            x = apply(layer, x)
            if s.layer_norm:
                plain = {"center": False, "scale": False}
                x = build.layer(layers.LayerNormalization, f"{prefix}layer_norm_{i}", **plain)(x)
            if s.activation == "relu":
                x = build.layer(layers.ReLU, f"{prefix}relu_{i}")(x)
            else:
                x = build.layer(layers.Activation, f"{prefix}{s.activation}_{i}", s.activation)(x)
        return x
