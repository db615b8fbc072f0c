import math

import numpy as np
import pytest
import tensorflow as tf

from kerasrl.maths.distributions import Categorical, Gaussian, squashed_gaussian
from kerasrl.maths.losses import clipped_surrogate_loss


def test_a_mask_binds_chances_entropy_and_doubt():
    policy = Categorical(tf.math.log([[1.0, 3.0, 100.0]]), np.array([[True, True, False]]))
    assert policy.log_prob([1]).numpy() == pytest.approx([math.log(0.75)])
    assert policy.entropy().numpy() == pytest.approx([0.5623351])
    expected = -(0.9 * math.log(0.75) + 0.1 * math.log(0.25))
    assert policy.cloning_loss([1], doubt=0.2).numpy() == pytest.approx([expected])


def test_the_parts_of_an_action_are_independent():
    policy = Categorical(tf.math.log([[[1.0, 1.0], [1.0, 3.0]]]))
    assert policy.log_prob([[0, 1]]).numpy() == pytest.approx([math.log(0.5 * 0.75)])


def test_a_gaussians_density_and_entropy():
    policy = Gaussian(tf.constant([[1.0, 0.0, math.log(2), 0.0]]))
    density = math.exp(-0.5) / (2 * 2 * math.pi)
    assert policy.log_prob([[3.0, 0.0]]).numpy() == pytest.approx([math.log(density)])
    assert policy.entropy().numpy() == pytest.approx([math.log(2 * 2 * math.pi * math.e)])


def test_cloning_lets_a_mean_overshoot_a_bound_only():
    policy = Gaussian(tf.constant([[3.0, 3.0, 3.0, 0.0, 0.0, 0.0]]))
    assert policy.cloning_loss(tf.constant([[1.0, 0.5, -1.0]])).numpy() == [2.5**2 + 4**2]


def test_a_squashed_density_sums_to_one_and_stays_finite_far_out():
    noise = np.linspace(-6, 6, 4_001, dtype=np.float32)[:, None]
    action, log_prob = squashed_gaussian(tf.tile([[0.5, -0.3]], (len(noise), 1)), noise)
    assert np.trapezoid(np.exp(log_prob), action[:, 0]) == pytest.approx(1, abs=1e-3)
    assert np.isfinite(squashed_gaussian(tf.constant([[50.0, 0.0]]), noise[:1])[1])


def test_the_clip_removes_gains_and_keeps_losses():
    log_ratio, advantage = tf.math.log([1.5, 1.5, 0.5, 0.5]), tf.constant([2.0, -2.0, 2.0, -2.0])
    losses = clipped_surrogate_loss(log_ratio, advantage, 0.2).numpy()
    assert losses == pytest.approx([-2.4, 3.0, -1.0, 1.6])
