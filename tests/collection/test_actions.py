from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

from kerasrl.collection.actions import Actions
from kerasrl.errors import EnvError
from kerasrl.maths.actions import best_action
from tests.envs import Dials
from tests.small import small

SPACES = [
    spaces.Discrete(4, start=-2),
    spaces.MultiDiscrete([2, 3], start=[5, -1]),
    spaces.MultiDiscrete([[9, 2], [4, 7]], np.int16),
    spaces.MultiBinary(3),
    spaces.MultiBinary(40),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_actions_come_back_from_their_indices(space):
    space.seed(0)
    actions, samples = Actions(space), np.array([space.sample() for _ in range(50)])
    back = actions.to_env(actions.from_env(samples))
    assert back.tolist() == samples.tolist()
    assert space.contains(actions.first(back))


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_the_best_allowed_action_keeps_to_the_mask(space):
    random, actions = np.random.default_rng(0), Actions(space)
    masks = random.random((200, actions.mask_width)) < 0.5
    masks[:, np.cumsum(actions.counts) - 1] = True
    allowed = actions.allowed(masks)
    chosen = actions.to_env(best_action(random.random((200, *actions.shape)), allowed))
    assert actions.permits(masks, chosen).all()
    assert not actions.permits(~masks, chosen).any()
    assert np.array_equal(actions.allowed(tf.constant(masks), tf.gather), allowed)


def test_gymnasiums_forms_of_mask_are_read():
    parts = (np.array([1, 0], np.int8), np.array([0, 1, 1], np.int8))
    assert Actions(SPACES[1]).stack_masks([parts], 1, "").tolist() == [[1, 0, 0, 1, 1]]
    off_on_either = np.array([0, 1, 2], np.int8)
    assert Actions(SPACES[3]).stack_masks([off_on_either], 1, "").tolist() == [[1, 0, 0, 1, 1, 1]]
    with pytest.raises(EnvError, match="needs 6 entries"):
        Actions(SPACES[3]).stack_masks([[True, False, True]], 1, "")


@pytest.mark.parametrize("counts", [[3, 2], [3, 9, 6]])
def test_masks_bind_an_agent_with_actions_in_parts(counts):
    mask = (np.array([1, 1, 0], np.int8), *(np.ones(n, np.int8) for n in counts[1:]))
    agent = small(partial(Dials, spaces.MultiDiscrete(counts), mask), exploration_final_eps=0.3)
    agent.fit(3_000, verbose=0)  # the environment asserts that no masked action is taken
    action = agent.predict(1, mask=mask)
    assert action[0] < 2
    assert action[1:].tolist() == [n - 1 for n in counts[1:]]
