"""A stochastic policy: drawing its actions, and its distribution inside an update."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.collection.controls import AnyActions, Controls
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.maths.actions import best_action, gaussian_action
from kerasrl.maths.distributions import Categorical, Gaussian


def sample(
    parameters: np.ndarray, actions: AnyActions, frames: Frames, generator: np.random.Generator
) -> np.ndarray:
    if isinstance(actions, Controls):
        noise = generator.standard_normal((len(parameters), *actions.shape), np.float32)
        return gaussian_action(parameters, noise)
    # The largest logit under Gumbel noise is a draw from the softmax.
    noisy = parameters + generator.gumbel(size=parameters.shape)
    return best_action(noisy, actions.allowed(frames.get(MASK)))


def distribution(
    parameters: Any, actions: AnyActions, frames: Mapping[str, Any]
) -> Categorical | Gaussian:
    if isinstance(actions, Controls):
        return Gaussian(parameters)
    return Categorical(parameters, actions.allowed(frames.get(MASK), tf.gather))
