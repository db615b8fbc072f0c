"""From features to a score for each action, before it is scaled to the rewards."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from keras import layers

from kerasrl.maths.risk import quantile_grid
from kerasrl.networks.builder import Builder
from kerasrl.settings.iqn import IQNSettings

type Values = Mapping[int, tf.Tensor]  # by their variable's id
type Apply = Callable[[layers.Dense, Any], Any]
_COSINES = 64


class Head:
    """Plain, or dueling: V + A - mean(A) (Wang et al., 2016)."""

    def __init__(
        self,
        build: Builder,
        n_scores: int,
        dueling: bool = False,
        name: str = "q",
        start: float | None = None,
    ) -> None:
        self.build = build
        self.chooser = build.dense("advantage" if dueling else name, n_scores, start)  # is noisy
        # The scores are proportional to these layers' weights.
        self.writers = [self.chooser, *([build.dense("value", 1)] if dueling else [])]
        self.outside: list[layers.Dense] = []  # are learnt, but aren't in the model
        self.folded: list[layers.Dense] = []  # are in the model, with weights from `fold`

    def __call__(self, x: Any, apply: Apply, prefix: str) -> Any:
        build, scores = self.build, apply(self.chooser, x)
        if len(self.writers) == 1:
            return scores
        mean = build.mean(f"{prefix}mean_advantage", scores, scores.shape[-1])
        baseline = build.layer(layers.Subtract, f"{prefix}baseline")([self.writers[1](x), mean])
        return build.layer(layers.Add, f"{prefix}q")([scores, baseline])

    def for_training(self, x: Any) -> list[Any]:
        """More outputs, which follow the scores in the network's `outputs`."""
        return []

    def fold(self, values: Values) -> dict[int, tf.Tensor]:
        return {}


class QuantileHead(Head):
    """IQN's head: features times an embedding of tau, into a dense layer (Dabney et al., 2018).

    For given taus that is one dense layer on the features, so the embedding is computed once for
    a whole batch, and the model holds only the layer that its grid of taus folds into.
    """

    def __init__(self, build: Builder, width: int, n_scores: int, s: IQNSettings) -> None:
        super().__init__(build, n_scores, s.dueling)
        self._heads, self._embedding = self.writers, build.dense("tau_embedding", width)
        # With this, quantiles can differ even where every feature is 0.
        self._offset = build.layer(layers.Dense, "tau_offset", n_scores, None, False, "zeros")
        self.writers = [*self._heads, self._offset]
        self.outside = [self._embedding, *self.writers]
        for layer in self.outside:
            layer.build((None, _COSINES if layer is self._embedding else width))

        def folded(name: str, units: int) -> layers.Dense:
            options = {"kernel_initializer": "zeros", "trainable": False}
            return build.layer(layers.Dense, name, units, **options)

        self._grid, self._level = quantile_grid(s.risk, s.level), s.level
        self.chooser = folded("mean_of_quantiles", n_scores)
        self.folded = [self.chooser]
        if s.risk == "deviation":
            self.folded.append(folded("centred_quantiles", len(self._grid) * n_scores))

    def __call__(self, x: Any, apply: Apply, prefix: str) -> Any:
        build, mean, n = self.build, apply(self.chooser, x), len(self._grid)
        if len(self.folded) == 1:
            return mean
        # No stock layer takes a root, but a vector's length is its product with its direction.
        centred = build.reshape(f"{prefix}by_quantile", self.folded[1](x), n, -1)
        direction = build.layer(layers.UnitNormalization, f"{prefix}direction", 1)(centred)
        product = build.layer(layers.Multiply, f"{prefix}product")([centred, direction])
        mean_product = build.mean(f"{prefix}mean_product", product, n)
        penalty = build.layer(layers.Rescaling, f"{prefix}penalty", self._level * n**0.5)
        return build.layer(layers.Subtract, f"{prefix}cautious")([mean, penalty(mean_product)])

    def layer_at(self, values: Values, taus: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The kernel, [features, taus, scores], and the bias, [taus, scores]."""
        return self._layer(values, self._embedded(values, taus))

    def fold(self, values: Values) -> dict[int, tf.Tensor]:
        embedded = self._embedded(values, tf.constant(self._grid))
        means = self._layer(values, tf.reduce_mean(embedded, axis=0, keepdims=True))
        weights = list(means)
        if len(self.folded) > 1:
            weights += [a - b for a, b in zip(self._layer(values, embedded), means, strict=True)]
        variables = [variable for layer in self.folded for variable in layer.weights]
        return {id(v): tf.reshape(w, v.shape) for v, w in zip(variables, weights, strict=True)}

    def _embedded(self, values: Values, taus: tf.Tensor) -> tf.Tensor:
        kernel, bias = _weights(values, self._embedding)
        cosines = tf.cos(taus[:, None] * (np.pi * np.arange(_COSINES, dtype=np.float32)))
        return tf.nn.relu(cosines @ kernel + bias)

    def _layer(self, values: Values, embedded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        kernel, bias = (
            a if not value else a + value[0] - tf.reduce_mean(a, axis=-1, keepdims=True)
            for a, *value in zip(*(_weights(values, layer) for layer in self._heads), strict=True)
        )
        offset = embedded @ values[id(self._offset.kernel)]
        return tf.transpose(embedded)[:, :, None] * kernel[:, None], bias + offset


def _weights(values: Values, layer: layers.Dense) -> list[tf.Tensor]:
    return [values[id(variable)] for variable in layer.weights]
