"""A model's last layers, which put its head's output in the form of the environment's actions."""

from typing import Any

import numpy as np
from keras import layers

from kerasrl.collection.actions import Actions
from kerasrl.collection.controls import Controls
from kerasrl.networks.builder import Builder

_NEVER_CHOSEN = -1e30


def as_scores(build: Builder, x: Any, actions: Actions, prefix: str = "") -> Any:
    if actions.padding is not None:
        offset = (_NEVER_CHOSEN * actions.padding).ravel().tolist()
        x = build.layer(layers.Rescaling, f"{prefix}padding", 1.0, offset)(x)
    return build.reshape(f"{prefix}by_part", x, *actions.shape)


def squashed_action(build: Builder, x: Any, controls: Controls) -> Any:
    return _in_env_units(build, build.layer(layers.Activation, "squash", "tanh")(x), controls)


def clipped_action(build: Builder, x: Any, controls: Controls) -> Any:
    """No stock layer clips, so what is past each bound is found and taken off."""

    def past(name: str, sign: int, is_bounded: np.ndarray) -> Any:
        distance = _fixed(build, name, x, sign * is_bounded, -1 * is_bounded)
        return build.layer(layers.ReLU, f"only_{name}")(distance)

    under, over = past("under", -1, controls.has_low), past("over", 1, controls.has_high)
    raised = build.layer(layers.Add, "raised")([x, under])
    return _in_env_units(build, build.layer(layers.Subtract, "clipped")([raised, over]), controls)


def _in_env_units(build: Builder, x: Any, controls: Controls) -> Any:
    x = _fixed(build, "action_units", x, controls.reach, controls.centre)
    return build.reshape("action_shape", x, *controls.space.shape or (1,))


def _fixed(build: Builder, name: str, x: Any, scale: np.ndarray, offset: np.ndarray) -> Any:
    """x * scale + offset. `Rescaling` would read a list of scales by Keras's image format."""
    layer = build.layer(layers.Dense, name, len(scale), kernel_initializer="zeros", trainable=False)
    y = layer(x)
    layer.set_weights([np.diag(scale).astype(np.float32), offset.astype(np.float32)])
    return y
