import pytest
import tensorflow as tf

from kerasrl.maths.losses import (
    action_value,
    large_margin_loss,
    q_learning_target,
    quantile_loss,
    td_loss,
)

Q = tf.constant([[1.0, 5.0, 3.0], [4.0, 0.0, 2.0]])
OTHER_Q = tf.constant([[10.0, 20.0, 30.0], [40.0, 50.0, 60.0]])
RETURNS = tf.constant([1.0, 2.0])


def test_action_value_picks_one_for_each_row():
    assert action_value(Q, tf.constant([2, 0])).numpy().tolist() == [3, 4]


def test_one_network_picks_and_the_other_values():
    target = q_learning_target(RETURNS, tf.constant([0.5, 0.5]), Q, OTHER_Q)
    assert target.numpy().tolist() == [1 + 0.5 * 20, 2 + 0.5 * 40]


def test_a_mask_binds_the_maximum_and_may_be_empty_at_the_end():
    mask = tf.constant([[True, False, True], [False, False, False]])
    target = q_learning_target(RETURNS, tf.constant([0.5, 0.0]), Q, OTHER_Q, mask)
    assert target.numpy().tolist() == [1 + 0.5 * 30, 2]


def test_no_gradient_flows_into_the_target():
    with tf.GradientTape() as tape:
        tape.watch(Q)
        target = q_learning_target(RETURNS, tf.ones(2), Q, Q)
    assert tape.gradient(target, Q) is None


def test_margin_loss_is_zero_only_with_a_clear_lead():
    assert large_margin_loss(Q, tf.constant([1, 2]), 0.8).numpy() == pytest.approx([0, 2.8])
    assert large_margin_loss(Q, tf.constant([1, 0]), 3.0).numpy() == pytest.approx([1, 1])


def test_margin_loss_ignores_masked_rivals():
    mask = tf.constant([[True, False, True], [False, True, True]])
    assert large_margin_loss(Q, tf.constant([0, 2]), 1.0, mask).numpy().tolist() == [3, 0]


@pytest.mark.parametrize(
    ("delta", "loss", "slope"), [(None, [0.5, 8], [1, -4]), (2.0, [0.5, 6], [1, -2])]
)
def test_td_loss_and_its_slope(delta, loss, slope):
    error = tf.Variable([1.0, -4.0])
    with tf.GradientTape() as tape:
        losses = td_loss(error, delta)
    assert losses.numpy().tolist() == loss
    assert tape.gradient(losses, error).numpy().tolist() == slope


def test_quantile_loss_weighs_each_side_by_tau():
    target, quantiles = tf.constant([[4.0], [-2.0]]), tf.constant([[0.0], [1.0]])
    # Tau 0.25 errs by 4 and -2, and tau 0.75 by 3 and -3. Huber's loss at 1 takes 0.5 off each.
    expected = (0.25 * 3.5 + 0.75 * 1.5) / 2 + (0.75 * 2.5 + 0.25 * 2.5) / 2
    loss = quantile_loss(target, quantiles, tf.constant([0.25, 0.75]), 1.0)
    assert loss.numpy() == pytest.approx([expected])


def test_an_action_in_parts_is_worth_their_mean():
    q = tf.constant([[[1.0, 2.0], [10.0, 20.0]]])
    assert action_value(q, tf.constant([[1, 0]])).numpy().tolist() == [6]
