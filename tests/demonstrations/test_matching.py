import gymnasium as gym
import numpy as np
import pytest

from kerasrl import Demonstrations
from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import Layout
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import DemonstrationsError
from tests.envs import Signs


def match(demos, env):
    return matched(demos, Layout(env.observation_space), Actions(env.action_space), "TheEnv")


def of_actions(actions, **more):
    return Demonstrations.from_arrays(np.zeros((2, 2)), actions, [0, 0], [0, 1], **more)


def test_values_take_the_environments_types():
    episodes = match(of_actions([[-1.0], [1.0]]), Signs())
    assert episodes.actions.tolist() == [0, 2]
    assert episodes.frames["observation"].dtype == np.float32


def test_demonstrations_of_another_environment_are_refused():
    with pytest.raises(DemonstrationsError, match=r"\(4,\), but TheEnv gives shape \(8,\)"):
        match(Demonstrations.load("cartpole"), gym.make("LunarLander-v3"))


def test_the_same_shape_with_another_name_and_bounds_is_refused():
    env = gym.make("MountainCar-v0").unwrapped
    env.observation_space = gym.spaces.Box(0, 1, (2,))
    with pytest.raises(DemonstrationsError, match="recorded on MountainCar-v0"):
        match(Demonstrations.load("mountain_car"), env)


@pytest.mark.parametrize("action", [2, 0.5])
def test_an_impossible_action_is_refused(action):
    with pytest.raises(DemonstrationsError, match=f"action of {action}"):
        match(of_actions([0, action]), Signs())


def test_a_masked_action_is_refused():
    with pytest.raises(DemonstrationsError, match="step 1 takes a masked action"):
        match(of_actions([0, 1], masks=[[1, 1, 0]] * 2), Signs())
