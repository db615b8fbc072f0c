"""The Keras model from raw observations to action values, of stock layers and the user's own."""

import math
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from kerasrl.collection.actions import Actions
from kerasrl.collection.history import WindowLayout
from kerasrl.networks.bodies import BODIES
from kerasrl.networks.builder import Builder, Normaliser
from kerasrl.networks.encoding import Encoder
from kerasrl.networks.heads import Apply, Head, QuantileHead
from kerasrl.networks.noisy import NoisyDense
from kerasrl.networks.own import own_body
from kerasrl.settings.agent import NETWORKS
from kerasrl.settings.dqn import DQNSettings
from kerasrl.settings.iqn import IQNSettings

_NEVER_CHOSEN = -1e30


class Network(NamedTuple):
    """A model, and what training and exploring need to know of it."""

    model: keras.Model
    inputs: dict[str, Any]  # by their name in frames: the observation's leaves, and any noise
    encoded: dict[str, Any]  # each leaf, normalised or one-hot
    outputs: list[Any]  # the model's output, then any that only training needs
    features: Any  # what the head takes
    exploring: Any  # the model's output under noise
    head: Head
    noisy: list[NoisyDense]
    own: keras.Model | None
    normalisers: dict[str, Normaliser]
    readers: list[layers.Dense]  # take the normalised features
    writers: list[layers.Dense]  # give the values before they are scaled
    value_scale: layers.Layer


def q_network(
    layout: WindowLayout, actions: Actions, s: DQNSettings, generator: np.random.Generator
) -> Network:
    build, n_scores, own = Builder(generator), math.prod(actions.shape), None
    encoders = [Encoder(build, leaf, index) for index, leaf in enumerate(layout.leaves)]
    if s.network in NETWORKS:
        body = BODIES[s.network](build, encoders, layout, s)
    else:
        body, own = own_body(build, encoders, layout, s.network)
    hidden = [build.dense(f"hidden_{i}", units) for i, units in enumerate(s.hidden)]
    if isinstance(s, IQNSettings):
        head: Head = QuantileHead(build, (body.shape[-1], *s.hidden)[-1], n_scores, s)
    else:
        head = Head(build, n_scores, s.dueling)
    value_scale = build.affine("reward_units")

    def top(apply: Apply, prefix: str = "") -> tuple[Any, Any]:
        """The features and the scores."""
        x = body
        for i, layer in enumerate(hidden):
            x = apply(layer, x)
            if s.layer_norm:
                plain = {"center": False, "scale": False}
                x = build.layer(layers.LayerNormalization, f"{prefix}layer_norm_{i}", **plain)(x)
            x = build.layer(layers.ReLU, f"{prefix}relu_{i}")(x)
        return x, _shaped(build, prefix, value_scale(head(x, apply, prefix)), actions)

    features, scores = top(lambda layer, x: layer(x))
    model = keras.Model(layout.nest(build.inputs), scores, name="q_network")
    beside = [build.dense("log_noise", n_scores)] if s.noise_weighting else []
    outputs = [scores, *(build.reshape("noises", x(features), *actions.shape) for x in beside)]

    noisy, exploring = {}, scores
    if s.exploration != "epsilon_greedy":
        sigma = s.noisy_net_sigma if s.exploration == "noisy_net" else None
        noisy = {
            x.name: NoisyDense(build, x, sigma, x is head.chooser) for x in (*hidden, head.chooser)
        }
        _, exploring = top(lambda layer, x: noisy[layer.name](x), "exploring_")
    writers = head.writers
    if s.exploration == "noisy_net":
        writers = [*writers, noisy[head.chooser.name].spread]
    return Network(
        model=model,
        inputs=build.inputs,
        encoded=build.encoded,
        outputs=outputs,
        features=features,
        exploring=exploring,
        head=head,
        noisy=list(noisy.values()),
        own=own,
        normalisers=build.normalisers,
        readers=hidden[:1] or [x for x in head.writers if x.use_bias] + beside,
        writers=writers,
        value_scale=value_scale,
    )


def _shaped(build: Builder, prefix: str, scores: Any, actions: Actions) -> Any:
    if actions.padding is not None:
        offset = (_NEVER_CHOSEN * actions.padding).ravel().tolist()
        scores = build.layer(layers.Rescaling, f"{prefix}padding", 1.0, offset)(scores)
    return build.reshape(f"{prefix}by_part", scores, *actions.shape)
