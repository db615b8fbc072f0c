import numpy as np
import pytest

from kerasrl.maths.normalisation import FeatureScale, RewardScale


def test_features_are_standardised_and_a_constant_one_is_zero():
    scale = FeatureScale(2)
    scale.cover(np.array([[1.0, 7.0], [5.0, 7.0]]))
    centre, gain = scale.affine()
    assert centre.tolist() == [3, 7]
    assert gain.tolist() == [0.5, 0]


def test_a_unit_stands_until_it_is_outgrown():
    scale = FeatureScale(1)
    scale.cover(np.array([[-1.0], [1.0]]))
    assert scale.cover(np.array([[-1.5], [1.5]])) is None
    assert scale.cover(np.array([[-3.0], [3.0]])).tolist() == [3]


def test_the_reward_unit_is_the_mean_size():
    scale = RewardScale()
    scale.cover(np.array([-3.0, 1.0]))
    assert scale.unit == 2


def test_a_rare_reward_is_at_most_a_hundred_units():
    scale = RewardScale()
    scale.cover(np.zeros(10))
    assert scale.unit == 1
    scale.cover(np.eye(1_000)[0] * 5)
    assert scale.unit == pytest.approx(0.05)
