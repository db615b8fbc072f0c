import gymnasium as gym
import numpy as np
import pytest

import kerasrl
from kerasrl.callbacks import Evaluation
from kerasrl.errors import KerasRLError
from kerasrl.replay.store import STEP
from tests.envs import Counter, Drifting, Signs
from tests.small import small, weights

SPACES = {"observation_space": Signs().observation_space, "action_space": Signs.action_space}


def stored_steps(agent):
    """Each stored step's (observation, next observation)."""
    store = agent.replay.own.store
    rows, values = np.flatnonzero(store.kind >= STEP), store.frames["observation"][:, 0]
    return list(zip(values[rows], values[rows + store.n_streams], strict=True))


def own_loop(agent, env, observation, steps):
    for _ in range(steps):
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        agent.observe(reward, observation, terminated, truncated)
        if terminated or truncated:
            observation, _ = env.reset()
    return observation


def test_updates_keep_their_ratio_to_steps():
    agent = small(train_freq=6, gradient_steps=2, learning_starts=0)
    agent.fit(240, verbose=0)
    assert agent.updates == 80


def test_a_loop_of_ones_own_learns_and_resumes_exactly():
    env, agent = Signs(), small(None, **SPACES, gamma=0.5)
    own_loop(agent, env, env.reset(seed=0)[0], 1_500)
    assert agent.evaluate(10, env=Signs).mean_return == 5

    env, stopped = Signs(), small(None, **SPACES, gamma=0.5)
    observation = own_loop(stopped, env, env.reset(seed=0)[0], 703)
    stopped.save("agent.h5")
    own_loop(resumed := kerasrl.load("agent.h5"), env, observation, 797)
    assert weights(resumed) == weights(agent)


def test_a_reset_that_observe_never_heard_of_stores_no_false_step():
    env = Counter(50)
    agent = small(None, observation_space=env.observation_space, action_space=env.action_space)
    for _ in range(2):
        own_loop(agent, env, env.reset()[0], 2)
    assert stored_steps(agent) == [(0, 1), (1, 2)] * 2


def test_observe_must_follow_act():
    with pytest.raises(KerasRLError, match="must follow act"):
        small(None, **SPACES).observe(0, [0, 1], False, False)


def test_evaluating_in_the_only_environment_stores_no_false_step():
    env = Counter(7)
    agent = small(env)
    agent.fit(3, verbose=0)
    agent.evaluate(1)
    history = agent.fit(20, callbacks=[Evaluation(every=12, episodes=1)], verbose=0)
    assert history["steps"][0] == 17  # it waited for the episode's end
    assert [after - before for before, after in stored_steps(agent)] == [1] * 23
    agent.close()
    assert not env.is_closed


def test_a_vector_environment_decides_the_number_of_copies():
    agent = small(gym.vector.SyncVectorEnv([Counter] * 3))
    agent.fit(20, verbose=0)
    assert agent.steps == 21
    assert set(stored_steps(agent)) == {(0, 1), (1, 2), (2, 3)}


def test_a_resume_that_cannot_be_exact_says_so_once():
    agent = small(Drifting)
    agent.fit(20, verbose=0)
    agent.save("agent.h5")
    resumed = kerasrl.load("agent.h5", env=Drifting)
    with pytest.warns(UserWarning, match="can't be put back") as said:
        resumed.fit(20, verbose=0)
    assert len(said) == 1
    assert len(stored_steps(resumed)) == 40


def test_learning_is_slower_until_a_lost_replay_has_refilled():
    agent = small()
    agent.fit(1_600, verbose=0)
    assert agent.network.descent.rate == 3e-3
    agent.save("light.h5", replay=False)
    agent = kerasrl.load("light.h5")
    agent.fit(400, verbose=0)
    assert agent.network.descent.rate == pytest.approx(3e-3 / 4, rel=0.05)
    agent.fit(1_300, verbose=0)
    assert agent.network.descent.rate == 3e-3
