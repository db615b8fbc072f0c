"""The Keras model from raw observations to action values, of stock layers and the user's own."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.history import WindowLayout
from kerasrl.networks.builder import Builder
from kerasrl.networks.decoding import as_scores
from kerasrl.networks.heads import Apply, Head
from kerasrl.networks.network import Body, Network, Tower, plainly
from kerasrl.networks.noisy import noisy_layers
from kerasrl.settings.dqn import DQNSettings


def q_network(
    layout: WindowLayout,
    actions: Actions,
    s: DQNSettings,
    generator: np.random.Generator,
    build_head: Callable[[Builder, int, int], Head],
) -> Network:
    build, n_scores = Builder(generator), math.prod(actions.shape)
    body, tower = Body(build, layout, s), Tower(build, s)
    head = build_head(build, (body.features.shape[-1], *s.hidden)[-1], n_scores)
    value_scale = build.affine("reward_units")

    def top(apply: Apply, prefix: str = "") -> tuple[Any, Any]:
        """The features and the scores."""
        x = tower(body.features, apply, prefix)
        return x, as_scores(build, value_scale(head(x, apply, prefix)), actions, prefix)

    features, scores = top(plainly)
    beside = [build.dense("log_noise", n_scores)] if s.noise_weighting else []
    outputs = [scores, *head.for_training(features)]
    outputs += [build.reshape("noises", x(features), *actions.shape) for x in beside]

    noisy, exploring = {}, scores
    if s.exploration != "epsilon_greedy":
        sigma = s.noisy_net_sigma if s.exploration == "noisy_net" else None
        noisy = noisy_layers(build, tower.layers, head.chooser, sigma)
        _, exploring = top(lambda layer, x: noisy[layer.name](x), "exploring_")
    writers = head.writers
    if s.exploration == "noisy_net":
        writers = [*writers, noisy[head.chooser.name].spread]
    return body.network(
        "q_network",
        outputs,
        head,
        readers=tower.layers[:1] or [x for x in head.writers if x.use_bias] + beside,
        features=features,
        exploring=exploring,
        noisy=list(noisy.values()),
        writers=writers,
        value_scale=value_scale,
    )
