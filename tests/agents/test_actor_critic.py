from functools import partial

import numpy as np
import pytest
from gymnasium import spaces

import kerasrl
from kerasrl.errors import EnvError
from tests.envs import Aim, Constant
from tests.small import small, weights


def test_with_no_discount_the_critic_is_a_reward_model_in_the_environments_units():
    agent = small(partial(Aim, pay=50.0), "TD3", gamma=0, action_noise=0.5)
    agent.fit(4_000, verbose=0)
    assert agent.q_values([0, 1], [[3, 0], [5, 20]]) == pytest.approx([50, 25], abs=4)
    assert agent.q_values([[0, 1], [2, 1]], [5, 20]) == pytest.approx([25, 50], abs=4)
    with pytest.raises(EnvError, match="different lengths"):
        agent.q_values([[0, 1]] * 2, [[3, 0]] * 3)


def test_the_actor_is_delayed_and_the_critic_has_its_own_rate():
    agent = small("Aim-v0", "TD3", policy_delay=4, critic_learning_rate=0.01)
    agent.fit(200, verbose=0)
    assert int(agent.critic.descent.count) == agent.updates == 4 * int(agent.network.descent.count)
    assert (agent.network.descent.rate, agent.critic.descent.rate) == (3e-3, 0.01)


@pytest.mark.slow
def test_sac_tunes_its_policy_to_the_entropy_asked_for():
    """A Gaussian with an entropy of -1.5 has a deviation of 0.054."""
    agent = small(partial(Aim, space=spaces.Box(-1, 1, (1,))), "SAC", target_entropy=-1.5)
    agent.fit(10_000, verbose=0)
    drawn = [agent.predict([[sign, 1]] * 1_000, deterministic=False) for sign in range(3)]
    assert np.exp(np.log(np.std(drawn, axis=1)).mean()) == pytest.approx(0.054, rel=0.25)


def test_ornstein_uhlenbeck_noise_lingers_and_starts_anew_with_an_episode():
    agent = small("Aim-v0", "DDPG", exploration="ornstein_uhlenbeck", n_envs=2)
    generator, lengths = np.random.default_rng(0), np.array([7, 0])
    drifts = [agent.explorer.with_noise({}, lengths, generator)["drift"] for _ in range(4_000)]
    going_on, starting = np.array(drifts)[:, :, 0].T
    assert np.corrcoef(going_on[1:], going_on[:-1])[0, 1] == pytest.approx(0.85, abs=0.03)
    assert np.corrcoef(starting[1:], starting[:-1])[0, 1] == pytest.approx(0, abs=0.05)


def test_parameter_noise_adapts_to_its_distance_and_stays_out_of_predictions():
    agent = small("Aim-v0", "DDPG", exploration="parameter_noise", action_noise=0.1)
    agent.fit(12_000, verbose=0)
    seen = [[1, 1]] * 1_000
    clean, noisy = agent.predict(seen), agent.predict(seen, deterministic=False)
    assert np.ptp(clean, axis=0).max() < 1e-4
    assert (noisy.std(axis=0) / [2, 20]).mean() == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("name", ["DDPG", "SAC"])
def test_it_starts_as_its_teacher_and_then_passes_it(name):
    demos = kerasrl.Demonstrations.record("Aim-v0", lambda _: [2.4, -6], 2, seed=0)
    agent = small(
        "Aim-v0", name, demos=demos, gamma=0.5, pretrain_updates=600, hand_over_steps=2_000
    )
    agent.fit(0, verbose=0)
    assert agent.predict([2, 1]) / [4, 40] == pytest.approx([0.6, -0.15], abs=0.06)
    agent.fit(8_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return > 4.6


def test_owning_the_loop_gives_actions_in_the_space():
    env = Aim()
    agent = small(
        None, "SAC", observation_space=env.observation_space, action_space=env.action_space
    )
    first, (observation, _) = weights(agent), env.reset(seed=0)
    for _ in range(100):
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        agent.observe(reward, observation, terminated, truncated)
        observation = env.reset()[0] if terminated else observation
    assert weights(agent) != first


def test_an_environment_with_other_bounds_is_refused():
    agent = small(partial(Constant, is_continuous=True), "TD3")
    other = Constant()
    other.action_space = spaces.Box(0, 10, (1,))
    with pytest.raises(EnvError, match=r"from \[0.0\] to \[10.0\], but this agent"):
        agent.evaluate(1, env=other)
