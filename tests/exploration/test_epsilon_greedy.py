import numpy as np
import pytest

from kerasrl.exploration.epsilon_greedy import epsilon_greedy

SCORES = np.tile([0.0, 1.0, 2.0], (20_000, 1))


def shares(epsilon, mask=None):
    actions = epsilon_greedy(SCORES, mask, epsilon, np.random.default_rng(0))
    return np.bincount(actions, minlength=3) / len(actions)


def test_epsilon_is_spread_evenly():
    assert shares(0).tolist() == [0, 0, 1]
    assert shares(0.3) == pytest.approx([0.1, 0.1, 0.8], abs=0.01)


def test_a_mask_binds_exploring_too():
    taken = shares(0.4, np.array([True, True, False]))
    assert taken == pytest.approx([0.2, 0.8, 0], abs=0.01)
    assert taken[2] == 0
