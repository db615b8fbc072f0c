"""Q-learning's target and losses. Each gives one value for each sample."""

import tensorflow as tf

from kerasrl.maths.actions import best_action


def action_value(q: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
    """q: [batch, actions]. action: [batch]. Returns [batch]."""
    return tf.reduce_sum(q * tf.one_hot(action, q.shape[-1]), axis=-1)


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
