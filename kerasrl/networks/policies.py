"""Networks that give an action or its distribution, and the critics that judge it.

A policy's outputs are the model's, which users deploy; then the distribution's parameters, in
which an action runs from -1 to 1; then the state's value, if it has one.
"""

import math
from typing import Any

import keras
import numpy as np
from keras import layers

from kerasrl.collection.controls import AnyActions, Controls
from kerasrl.collection.history import WindowLayout
from kerasrl.networks.builder import Builder
from kerasrl.networks.decoding import as_scores, clipped_action, squashed_action
from kerasrl.networks.heads import Head
from kerasrl.networks.network import Body, Network, Tower
from kerasrl.networks.noisy import noisy_layers
from kerasrl.settings.actor_critic import ActorCriticSettings, SACSettings
from kerasrl.settings.on_policy import PolicySettings

ACTION = "action"  # a critic's input beside the observation
_FIRST_SQUASHED_LOG_STD = -0.5


def policy_network(
    layout: WindowLayout,
    actions: AnyActions,
    s: PolicySettings,
    generator: np.random.Generator,
    has_value: bool,
) -> Network:
    """Logits, or a Gaussian whose deviation is the same in every state. It starts indifferent."""
    build = Builder(generator)
    body, tower = Body(build, layout, s), Tower(build, s)
    head = Head(build, math.prod(actions.shape), name="policy", start=0.0)
    x = head.chooser(tower(body.features))
    if isinstance(actions, Controls):
        nothing = build.layer(layers.Rescaling, "nothing", 0.0)(x)
        log_std = build.dense("log_std", x.shape[-1], start=s.log_std_init)(nothing)
        outputs = [clipped_action(build, x, actions), build.concatenate("gaussian", [x, log_std])]
    else:
        outputs = [as_scores(build, x, actions)] * 2
    readers, parts = tower.layers[:1] or [head.chooser], {"exploring": outputs[1]}
    if has_value:
        value_tower, value = Tower(build, s, "value_"), build.dense("value", 1, start=0.0)
        parts |= {"writers": [value], "value_scale": build.affine("reward_units")}
        outputs.append(parts["value_scale"](value(value_tower(body.features))))
        readers += value_tower.layers[:1] or [value]
    return body.network("policy", outputs, head, readers, **parts)


def actor_network(
    layout: WindowLayout, controls: Controls, s: ActorCriticSettings, generator: np.random.Generator
) -> Network:
    """The action before tanh; for SAC, a Gaussian's mean and log deviation."""
    build, (size,) = Builder(generator), controls.shape
    body, tower = Body(build, layout, s), Tower(build, s)
    head, features = Head(build, size, name="policy", start=0.0), tower(body.features)
    mean = parameters = exploring = head.chooser(features)
    noisy: dict[str, Any] = {}
    if isinstance(s, SACSettings):
        log_std = build.dense("log_std", size, start=_FIRST_SQUASHED_LOG_STD)(features)
        parameters = exploring = build.concatenate("gaussian", [mean, log_std])
    elif getattr(s, "exploration", None) == "parameter_noise":
        noisy = noisy_layers(build, tower.layers, head.chooser, None)
        x = tower(body.features, lambda layer, x: noisy[layer.name](x), "exploring_")
        exploring = noisy[head.chooser.name](x)
    outputs = [squashed_action(build, mean, controls), parameters]
    parts = {"exploring": exploring, "noisy": list(noisy.values())}
    return body.network("actor", outputs, head, tower.layers[:1], **parts)


def critic_network(
    layout: WindowLayout, controls: Controls, s: ActorCriticSettings, generator: np.random.Generator
) -> Network:
    """[batch, critics] values of an observation and an action. The critics share one body."""
    build = Builder(generator)
    body = Body(build, layout, s)
    action = build.inputs[ACTION] = keras.Input(controls.shape, dtype="float32", name="net.action")
    body.inputs = list(build.inputs.values())
    x = build.concatenate("with_action", [body.features, action])
    towers = [Tower(build, s, f"critic_{i}_") for i in range(s.n_critics)]
    heads = [Head(build, 1, name=f"q_{i}", start=0.0) for i in range(s.n_critics)]
    values = [head.chooser(tower(x)) for head, tower in zip(heads, towers, strict=True)]
    value_scale = build.affine("reward_units")
    return body.network(
        "critic",
        [value_scale(build.concatenate("critics", values))],
        heads[0],
        readers=[tower.layers[0] for tower in towers],
        writers=[head.chooser for head in heads],
        value_scale=value_scale,
    )
