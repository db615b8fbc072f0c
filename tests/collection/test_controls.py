import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

import kerasrl
from kerasrl.collection.controls import Controls
from kerasrl.collection.spaces import Layout
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import DemonstrationsError

LARGEST = np.finfo(np.float32).max


def box(low, high):
    return spaces.Box(np.float32(low), np.float32(high))


def test_each_entry_has_its_own_range_and_is_cut_to_it():
    controls = Controls(box([0, -3, 5], [10, 1, 5]))
    stored = np.float32([[-1, 0, 0], [0.5, 7, 1]])
    assert controls.to_env(stored).tolist() == [[0, -1, 5], [7.5, 1, 5]]
    assert controls.from_env(controls.to_env(stored)).tolist() == [[-1, 0, 0], [0.5, 1, 0]]


def test_an_entry_without_a_bound_keeps_its_scale():
    controls = Controls(box([-np.inf, 3, -LARGEST], [np.inf, np.inf, 0]))
    assert not controls.is_bounded
    assert controls.to_env(np.float32([[9] * 3, [-9] * 3])).tolist() == [[9, 13, 0], [-9, 3, -10]]


def test_a_float64_bound_is_met_exactly_in_numpy_and_never_passed_in_a_graph():
    controls, scores = Controls(spaces.Box(-0.1, 0.3, (), np.float64)), np.float32([[-9], [9]])
    assert controls.best(scores).tolist() == [-0.1, 0.3]
    low, high = controls.best(tf.constant(scores), None, tf).numpy()
    assert -0.1 <= low < -0.0999999
    assert 0.2999999 < high <= 0.3


def test_demonstrated_actions_must_be_in_the_environments_range():
    def stored(actions):
        demos = kerasrl.Demonstrations.from_arrays([[0.0], [1.0]], actions, None, None)
        return matched(demos, Layout(box([0], [1])), Controls(box([0], [10])), "Env").actions

    assert stored([0, 7.5]).tolist() == stored([[0], [7.5]]).tolist() == [[-1], [0.5]]
    with pytest.raises(DemonstrationsError, match="from -1 to 1, outside"):
        stored([-1, 1])
