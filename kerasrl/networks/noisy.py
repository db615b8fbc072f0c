"""Noise on dense layers, different for each row of a batch.

A layer's kernel is perturbed by `spread.kernel * outer(into, out)`, and its bias by
`spread.bias * out`. A learnt spread with Gaussian `into` and `out` is NoisyNet's factorised layer
(Fortunato et al., 2018). A fixed Gaussian spread with random signs gives each row an independent
Gaussian perturbation, with no copy of the weights (Wen et al., 2018).
"""

import math
from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf
from keras import initializers, layers

from kerasrl.networks.builder import Builder

# An optimiser moves a weight by about the learning rate, which would wipe out a spread of 0.05 in
# a few dozen updates. So it is stored this large, and `out` is drawn `gain` times as small.
_STORED_SPREAD = 30.0


class NoisyDense:
    """Wraps a dense layer, which keeps the means. `into` and `out` name the noise's inputs."""

    def __init__(
        self, build: Builder, mean: layers.Dense, sigma: float | None, is_head: bool
    ) -> None:
        """The spread starts at `sigma` over the root of the fan-in; with None it is fixed."""
        self._build, self.mean = build, mean
        self._name = name = mean.name.removeprefix("net.")
        fan_in, units = mean.kernel.shape
        self.into, self.out = f"noise_into_{name}", f"noise_out_{name}"
        self.widths = {self.into: fan_in, self.out: units}
        self.gain = 1.0 if sigma is None else sigma / math.sqrt(fan_in) / _STORED_SPREAD
        # A head's bias moves an action's score in every state alike, which is what carries an
        # agent far. It gets as much noise as the whole kernel.
        boost = math.sqrt(fan_in) if is_head else 1.0
        if sigma is None:
            kernel, bias = initializers.RandomNormal(0.0, 1.0, build.seed()), boost
        else:
            kernel, bias = initializers.Constant(_STORED_SPREAD), _STORED_SPREAD * boost
        options = {"kernel_initializer": kernel, "bias_initializer": initializers.Constant(bias)}
        self.spread = build.layer(layers.Dense, f"spread_{name}", units, **options)
        self.spread.trainable = sigma is not None

    def __call__(self, x: Any) -> Any:
        build, name = self._build, self._name
        for key, width in self.widths.items():
            build.inputs[key] = keras.Input((width,), dtype="float32", name=f"net.{key}")
        noise = build.layer(layers.Multiply, f"into_{name}")([x, build.inputs[self.into]])
        noise = self.spread(noise)
        noise = build.layer(layers.Multiply, f"out_{name}")([noise, build.inputs[self.out]])
        return build.layer(layers.Add, f"noisy_{name}")([self.mean(x), noise])

    def perturbation(
        self, values: Mapping[int, tf.Tensor], noise: Mapping[str, tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """What one draw adds to the kernel and the bias. For a whole batch this is cheaper."""
        into, out = noise[self.into], noise[self.out]
        kernel, bias = (values[id(variable)] for variable in self.spread.weights)
        return kernel * into[:, None] * out, bias * out


def noisy_layers(
    build: Builder, hidden: list[layers.Dense], head: layers.Dense, sigma: float | None
) -> dict[str, NoisyDense]:
    """By the name of the layer that each wraps."""
    return {x.name: NoisyDense(build, x, sigma, x is head) for x in (*hidden, head)}
