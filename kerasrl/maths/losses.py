"""Targets and losses. Each gives one value for each sample."""

import tensorflow as tf

from kerasrl.maths.actions import best_action


def action_value(q: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
    """q: [..., batch, actions]. action: [batch]. Returns [..., batch].

    An action in parts, [batch, parts], is worth the mean of its parts (Tavakoli et al., 2018).
    """
    chosen = tf.one_hot(action, q.shape[-1])
    value = tf.reduce_sum(q * chosen, axis=-1)
    return tf.reduce_mean(value, axis=-1) if len(chosen.shape) > 2 else value


def q_learning_target(
    returns: tf.Tensor,
    discount: tf.Tensor,
    picking_q: tf.Tensor,
    valuing_q: tf.Tensor,
    mask: tf.Tensor | None = None,
) -> tf.Tensor:
    """The rewards so far, plus the discounted value of the best allowed next action.

    With two different networks to pick and to value, this is double Q (van Hasselt et al., 2016).
    returns, discount: [batch]. picking_q, valuing_q, mask: [batch, actions]. Returns [batch].
    A leading axis of quantiles on valuing_q is kept.
    """
    next_value = action_value(valuing_q, best_action(picking_q, mask, tf))
    return tf.stop_gradient(returns + discount * next_value)


def td_loss(error: tf.Tensor, huber_delta: float | None = None) -> tf.Tensor:
    """Half the squared error, or Huber's loss, which underweights rare large rewards.

    error: [batch]. Returns [batch].
    """
    if huber_delta is None:
        return 0.5 * tf.square(error)
    clipped = tf.clip_by_value(error, -huber_delta, huber_delta)
    return clipped * (error - 0.5 * clipped)


def quantile_loss(
    target: tf.Tensor, quantiles: tf.Tensor, taus: tf.Tensor, huber_delta: float
) -> tf.Tensor:
    """Is least when `quantiles` are the target's, at the fractions `taus` (Dabney et al., 2018).

    target: [samples, batch]. quantiles: [taus, batch]. taus: [taus]. Returns [batch].
    """
    error = target[:, None] - quantiles
    weight = tf.where(error < 0, 1.0 - taus[:, None], taus[:, None])
    losses = weight * td_loss(error, huber_delta) / huber_delta
    return tf.reduce_sum(tf.reduce_mean(losses, axis=0), axis=0)


def noise_loss(log_noise: tf.Tensor, error: tf.Tensor) -> tf.Tensor:
    """Is least when exp(log_noise) is 1 more than the mean size of the error.

    log_noise, error: [batch]. Returns [batch].
    """
    return log_noise + (1.0 + tf.stop_gradient(tf.abs(error))) * tf.exp(-log_noise)


def large_margin_loss(
    q: tf.Tensor, expert_action: tf.Tensor, margin: float, mask: tf.Tensor | None = None
) -> tf.Tensor:
    """How far the expert's action is from leading every allowed one by `margin` (Hester, 2018).

    q, mask: [batch, actions]. expert_action: [batch]. Returns [batch].
    """
    handicapped = q + margin * (1.0 - tf.one_hot(expert_action, q.shape[-1]))
    rival = best_action(handicapped, mask, tf)
    return action_value(handicapped, rival) - action_value(q, expert_action)


def clipped_surrogate_loss(
    log_ratio: tf.Tensor, advantage: tf.Tensor, clip_range: float
) -> tf.Tensor:
    """PPO's loss: no gain from moving an action's chance past the clip (Schulman et al., 2017).

    log_ratio, advantage: [batch]. Returns [batch].
    """
    ratio = tf.exp(log_ratio)
    clipped = tf.clip_by_value(ratio, 1 - clip_range, 1 + clip_range)
    return -tf.minimum(ratio * advantage, clipped * advantage)
