import numpy as np
import pytest

import kerasrl
from kerasrl.errors import EnvError, SettingsError
from tests.envs import Recall
from tests.small import small


def test_policy_predict_recording_and_an_own_loop_share_one_window():
    env = Recall("dict")
    agent = small(
        None, observation_space=env.observation_space, action_space=env.action_space, history=3
    )
    for episode in range(500):
        observation, is_over = env.reset(seed=episode)[0], False
        while not is_over:
            observation, reward, is_over, _, _ = env.step(agent.act(observation))
            agent.observe(reward, observation, is_over, False)

    policy = agent.policy()
    for sign in (0, 1):
        steps = [env.show(k) for k in (sign, 2, 2)]
        policy.reset()
        assert [policy(step) for step in steps][-1] == sign
        assert agent.predict(steps) == sign
        assert agent.predict({key: [step[key] for step in steps] for key in steps[0]}) == sign
    assert kerasrl.Demonstrations.record(env, policy, 10, seed=0).returns.tolist() == [1] * 10


def test_demonstrations_are_seen_through_the_window():
    demos = kerasrl.Demonstrations.record(
        Recall, lambda seen: int(seen[0, 0]) % 2, 20, 0, history=3
    )
    agent = small(Recall, "DQfD", demos=demos, history=3, pretrain_updates=300)
    agent.fit(0, verbose=0)
    assert agent.evaluate(20, seed=1).mean_return == 1
    assert agent.replay.demos.store.frames["observation"].shape == (80, 2)


def test_one_observation_where_a_window_is_needed_points_to_policy():
    with pytest.raises(EnvError, match=r"last 3 observations.*policy"):
        small(Recall, history=3).predict(np.zeros(2))


def test_a_network_that_the_observations_dont_suit_is_refused():
    with pytest.raises(SettingsError, match="Set history"):
        small(network="lstm")
    with pytest.raises(SettingsError, match="needs a picture"):
        small(network="cnn")
    with pytest.raises(SettingsError, match="Did you mean 'lstm'"):
        small(network="ltsm")
