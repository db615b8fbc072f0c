"""Policies as distributions over actions. Each method gives one value for each sample."""

import math
from typing import Any

import tensorflow as tf

from kerasrl.maths.actions import gaussian_action, mean_and_log_std

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_MASKED = -1e9  # finite, so that a masked action's 0 x log 0 is 0


def _total(values: tf.Tensor) -> tf.Tensor:
    """Sums over an action's parts or entries."""
    return tf.reduce_sum(values, axis=list(range(1, len(values.shape))))


class Categorical:
    """logits, allowed: [batch, actions], or [batch, parts, values] for independent parts."""

    def __init__(self, logits: tf.Tensor, allowed: Any = None) -> None:
        self._allowed = 1.0 if allowed is None else tf.cast(allowed, tf.float32)
        logits = logits if allowed is None else tf.where(allowed, logits, _MASKED)
        self._log_probs = tf.nn.log_softmax(logits)

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        return _total(tf.one_hot(action, self._log_probs.shape[-1]) * self._log_probs)

    def entropy(self) -> tf.Tensor:
        return -_total(tf.exp(self._log_probs) * self._log_probs)

    def cloning_loss(self, action: tf.Tensor, doubt: float = 0.0) -> tf.Tensor:
        """Cross-entropy, with a share `doubt` of the label spread over the allowed actions."""
        allowed = self._allowed * tf.ones_like(self._log_probs)
        even = allowed / tf.reduce_sum(allowed, axis=-1, keepdims=True)
        return -(1 - doubt) * self.log_prob(action) - doubt * _total(even * self._log_probs)


class Gaussian:
    """parameters: [batch, 2 x entries], the means and then the log deviations."""

    def __init__(self, parameters: tf.Tensor) -> None:
        self._mean, self._log_std = mean_and_log_std(parameters)

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        noise = (action - self._mean) * tf.exp(-self._log_std)
        return -_total(0.5 * tf.square(noise) + self._log_std + _LOG_ROOT_TWO_PI)

    def entropy(self) -> tf.Tensor:
        return _total(self._log_std + 0.5 + _LOG_ROOT_TWO_PI)

    def cloning_loss(self, action: tf.Tensor, doubt: float = 0.0) -> tf.Tensor:
        """The mean's squared error, so the deviation stays. Past a bound is as good as at it."""
        error = self._mean - action
        is_past = (tf.abs(action) == 1) & (error * action > 0)
        return _total(tf.square(tf.where(is_past, 0.0, error)))


def squashed_gaussian(parameters: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A sample through tanh, and its log density (Haarnoja et al., 2018, appendix C).

    parameters: [batch, 2 x entries]. noise: [batch, entries], standard normal.
    """
    sample, log_std = gaussian_action(parameters, noise, tf), mean_and_log_std(parameters)[1]
    log_slope = 2.0 * (math.log(2.0) - sample - tf.nn.softplus(-2.0 * sample))  # log(1 - tanh^2)
    log_prob = -_total(0.5 * tf.square(noise) + log_std + _LOG_ROOT_TWO_PI + log_slope)
    return tf.tanh(sample), log_prob
