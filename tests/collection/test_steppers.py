import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import MASK
from kerasrl.errors import EnvError, NonFiniteError
from tests.envs import Counter, Doors, Drifting, Stateful


def started(env, n=2, seed=0, **kwargs):
    stepper = EnvSource(env, **kwargs).stepper(n)
    stepper.reset(seed)
    return stepper


def transitions(stepper, n_steps, seed=0):
    """Those of the first stream, as (observation, reward, next observation, terminated)."""
    random, made = np.random.default_rng(seed), []
    for _ in range(n_steps):
        before = stepper.frames["observation"]
        step = stepper.step(random.integers(2, size=stepper.n))
        if step.stepped is None or 0 in step.stepped:
            made.append((before, step.reward, step.next_frames["observation"], step.terminated))
    return [tuple(np.ravel(column[0]).tolist()[0] for column in row) for row in made]


@pytest.mark.parametrize("mode", [None, *AutoresetMode])
@pytest.mark.parametrize("terminates", [True, False])
def test_every_way_of_resetting_gives_the_same_transitions(mode, terminates):
    def make():
        env = Counter(2, terminates)
        if mode is AutoresetMode.SAME_STEP:  # Gymnasium resets without copying `final_obs`
            return gym.wrappers.TransformObservation(env, np.copy, None)
        return env

    env = make if mode is None else SyncVectorEnv([make] * 2, autoreset_mode=mode)
    assert transitions(started(env), 6)[:4] == [(0, 1, 1, False), (1, 2, 2, terminates)] * 2


@pytest.mark.parametrize(
    "env", ["CartPole-v1", "Acrobot-v1", "LunarLander-v3", "Blackjack-v1", Stateful]
)
def test_streams_are_put_back_in_the_middle_of_an_episode(env):
    def onward(stepper):
        random = np.random.default_rng(1)
        return repr([stepper.step(random.integers(2, size=2)) for _ in range(120)])

    first, random = started(env), np.random.default_rng(0)
    for _ in range(151):
        first.step(random.integers(2, size=2))
    second = EnvSource(env).stepper(2)
    assert list(second.set_state(first.get_state(), seed=5)) == []
    assert onward(second) == onward(first)


def test_streams_that_cannot_be_put_back_start_anew():
    first = started(Drifting)
    transitions(first, 3)
    assert list(EnvSource(Drifting).stepper(2).set_state(first.get_state(), seed=0)) == [0, 1]


def test_actions_are_never_replayed_into_what_exists_once():
    first, env = started(Counter(50)), Counter(50)
    transitions(first, 5)
    assert list(EnvSource(env).stepper(1).set_state(first.get_state(), seed=0)) == [0]
    assert env.total_steps == 0


def test_masks_come_from_info_or_from_a_method():
    class WithMethod(Counter):
        def action_masks(self):
            return [True, self.count[0] > 0]

    assert started(Doors).step(np.zeros(2, int)).next_frames[MASK].tolist() == [[1, 1, 0]] * 2
    assert started(WithMethod).frames[MASK].tolist() == [[1, 0]] * 2


def test_wrappers_are_named_with_their_arguments():
    stepper = started(Counter, wrappers=[{"ClipReward": {"max_reward": 1.5}}])
    assert [reward for _, reward, _, _ in transitions(stepper, 3)] == [1, 1.5, 1.5]


@pytest.mark.parametrize(
    ("nan", "message"), [("reward", "reward of nan"), ("observation", r"observation\[0\] = nan")]
)
def test_a_nan_is_traced_to_its_source(nan, message):
    with pytest.raises(NonFiniteError, match=f"Counter gave .*{message}"):
        transitions(started(lambda: Counter(nan=nan)), 100)


class OldStep(Counter):
    def step(self, action):
        return self.count, 0.0, False, {}


class OldReset(Counter):
    def reset(self):
        return self.count


class WrongShape(Counter):
    observation_space = gym.spaces.Box(0, 1, (3,))


SHARED = Counter()


@pytest.mark.parametrize(
    ("env", "kwargs", "message"),
    [
        ("CartPol-v1", {}, "Did you mean: `CartPole`"),
        ("CartPole-v1", {"kwargs": {"gravity": 1}}, "unexpected keyword argument 'gravity'"),
        ("CartPole-v1", {"wrappers": ["ClipRewards"]}, "Did you mean 'ClipReward'"),
        ("no_such_module:Env-v0", {}, "no_such_module"),
        (OldStep, {}, "old Gym interface"),
        (OldReset, {}, "old Gym interface"),
        (WrongShape, {}, r"shape \(1,\), but its space has shape \(3,\)"),
        (lambda: SHARED, {}, "returns the same Counter each time"),
        (42, {}, "not 42"),
    ],
)
def test_a_wrong_environment_names_the_cause(env, kwargs, message):
    with pytest.raises(EnvError, match=message):
        transitions(started(env, **kwargs), 1)
