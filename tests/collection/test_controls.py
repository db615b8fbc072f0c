import numpy as np
import pytest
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


def test_demonstrated_actions_must_be_in_the_environments_range():
    def stored(actions):
        demos = kerasrl.Demonstrations.from_arrays([[0.0], [1.0]], actions, None, None)
        return matched(demos, Layout(box([0], [1])), Controls(box([0], [10])), "Env").actions

    assert stored([0, 7.5]).tolist() == stored([[0], [7.5]]).tolist() == [[-1], [0.5]]
    with pytest.raises(DemonstrationsError, match="from -1 to 1, outside"):
        stored([-1, 1])
