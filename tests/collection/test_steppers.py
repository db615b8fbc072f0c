import inspect
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import WrapperSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import kerasrl
from kerasrl.collection.actions import Actions
from kerasrl.collection.episodes import evaluate
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import MASK, describe_space, rebuild_space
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


class SometimesMasked(Counter):
    """Gives a mask only at the start of an episode, or only after it."""

    def __init__(self, length, at_start):
        super().__init__(length, False)
        self.at_start = at_start

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0].copy(), self.info(self.at_start)

    def step(self, action):
        observation, *outcome, _ = super().step(action)
        return observation.copy(), *outcome, self.info(not self.at_start)

    def info(self, is_masked):
        return {"action_mask": np.int8([0, 1])} if is_masked else {}


def masks_met(stepper, n_steps):
    """Before and after each transition of the first stream."""
    met = []
    while len(met) < n_steps:
        before, step = stepper.frames, stepper.step(np.ones(stepper.n, int))
        if step.stepped is None or 0 in step.stepped:
            met.append(
                [x.get(MASK, np.ones((1, 2)))[0].tolist() for x in (before, step.next_frames)]
            )
    return met


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("lengths", [(2, 2), (2, 3)])
@pytest.mark.parametrize("at_start", [True, False])
def test_a_stream_that_gives_no_mask_allows_everything(mode, lengths, at_start):
    makers = [lambda n=n: SometimesMasked(n, at_start) for n in lengths]
    first, later = ([0, 1], [1, 1]) if at_start else ([1, 1], [0, 1])
    met = masks_met(started(SyncVectorEnv(makers, autoreset_mode=mode)), 6)
    assert met == [[first, later], [later, later]] * 3


def test_a_last_observation_never_gets_the_next_episodes_mask():
    class WithMethod(Counter):
        def action_masks(self):
            return [self.count[0] > 0, True]

    env = SyncVectorEnv([lambda: WithMethod(1, False)], autoreset_mode=AutoresetMode.SAME_STEP)
    assert masks_met(started(env), 1) == [[[0, 1], [1, 1]]]


def test_the_mask_method_comes_before_info_in_a_vector_too():
    class WithBoth(SometimesMasked):
        def action_masks(self):
            return [True, False]

    def make():
        return WithBoth(5, at_start=True)

    for env in (make, SyncVectorEnv([make] * 2)):
        assert started(env).frames[MASK].tolist() == [[1, 0]] * 2


@pytest.mark.parametrize(
    ("env", "kwargs", "ended"),
    [
        ("CartPole-v1", {"max_episode_steps": 2}, [[], [0, 1]]),
        ("CartPole-v1", {"max_episode_steps": -1}, [[], []]),
        ("CartPole-v1", {"max_episode_steps": None}, [[], []]),
        ("CartPole-v1", {"disable_env_checker": True}, [[], []]),
        ("kerasrl/2048-v0", {"max_episode_steps": 2}, [[], [0, 1]]),
        ("kerasrl/2048-v0", {"render_mode": "ansi"}, [[], []]),
        ("kerasrl/Trading-v0", {"max_episode_steps": 2}, [[], [0, 1]]),
    ],
)
def test_what_gym_make_takes_holds_for_an_id_with_a_vector_form(env, kwargs, ended):
    stepper = started(env, kwargs=kwargs)
    assert [stepper.step(np.zeros(2, int)).ended for _ in range(2)] == ended


def test_a_registered_wrapper_is_kept_where_there_is_a_vector_form(monkeypatch):
    clip = WrapperSpec("ClipReward", "gymnasium.wrappers:ClipReward", {"max_reward": 0.5})
    spec = replace(gym.spec("CartPole-v1"), id="Clipped-v0", additional_wrappers=(clip,))
    monkeypatch.setitem(gym.registry, spec.id, spec)
    assert started(spec.id).step(np.zeros(2, int)).reward.tolist() == [0.5, 0.5]


def test_an_environment_may_have_an_attribute_called_envs():
    class Rooms(Counter):
        envs = ("kitchen", "hall")

    assert started(Rooms).pass_steps is None


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_number_too_large_for_its_space_is_traced_to_its_source():
    class Exploding(Counter):
        def step(self, action):
            return np.float64([1e39]), 0.0, False, False, {}

    with pytest.raises(NonFiniteError, match=r"observation\[0\] = 1e\+39"):
        transitions(started(Exploding), 1)


def test_infos_as_a_list_are_refused_by_name():
    with pytest.raises(EnvError, match="DictInfoToList"):
        started(gym.wrappers.vector.DictInfoToList(SyncVectorEnv([Counter] * 2)))


def test_a_time_limit_cuts_training_episodes_but_not_a_held_out_pass():
    prices = kerasrl.MarkovMarket().sample(200, seed=0)
    limit = {"TimeLimit": {"max_episode_steps": 2}}
    stepper = started("kerasrl/Trading-v0", 1, kwargs={"prices": prices}, wrappers=[limit])
    stepper.set_evaluating(True)
    result = evaluate(
        stepper, lambda frames: np.ones(len(frames[next(iter(frames))]), int), 1, 0, 9
    )
    assert (result.lengths.tolist(), result.statistics["trades"]) == ([29], 1)
    stepper.set_evaluating(False)
    stepper.reset(0)
    assert [stepper.step(np.zeros(1, int)).ended for _ in range(2)] == [[], [0]]


@pytest.mark.skipif(
    "dtype" not in inspect.signature(gym.spaces.Discrete).parameters, reason="always int64 here"
)
@pytest.mark.parametrize("start", [0, 5])
def test_a_discrete_space_keeps_its_own_dtype(start):
    space = gym.spaces.Discrete(3, start=start, dtype=np.int32)
    assert rebuild_space(describe_space(space)) == space
    assert Actions(space).to_env(np.array([2]))[0] in space
