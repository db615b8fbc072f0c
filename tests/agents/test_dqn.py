import numpy as np
import pytest
import tensorflow as tf

import kerasrl
from kerasrl.agents.fused import FusedUpdate, Outcome
from kerasrl.errors import EnvError, NonFiniteError, SettingsError
from kerasrl.replay.batch import Batch, Horizon
from tests.envs import Constant, Signs, read_sign
from tests.small import small


def with_values(online, target, **settings):
    """A DQfD whose networks give these values in every state."""
    demos = kerasrl.Demonstrations.record(Signs, read_sign, 1)
    agent = small(agent="DQfD", demos=demos, hidden=(), dueling=False, **settings)
    noise = np.r_[np.zeros(6), np.log([2, 1, 0.5])] if settings["noise_weighting"] else []
    gain = agent.model.get_layer("net.reward_units").gamma.numpy()
    agent.network.target.assign(np.r_[np.zeros(6), target / gain, noise])
    agent.network.online.assign(np.r_[np.zeros(6), online / gain, noise])
    return agent


NO_NOISE = {"online": {}, "target": {}}


def two_samples(weight=(1, 1), imitation=(0, 0), has_target=(True, True), horizons=1):
    """Action 0 pays 1 and goes on at a discount of 0.5. Action 2 pays 5 and ends."""
    frames = {"observation": tf.zeros((2, 2))}
    horizon = Horizon(tf.constant([1.0, 5.0]), tf.constant([0.5, 0.0]), frames)
    flags = *tf.constant([weight, imitation], tf.float32), tf.constant(has_target)
    return Batch(frames, tf.constant([0, 2]), None, (horizon,) * horizons, *flags, NO_NOISE)


@pytest.mark.parametrize(
    ("settings", "batch", "td_errors", "loss"),
    [
        ({}, {}, [2, 3], (2 + 4.5) / 2),  # 1 + 0.5 * 4 - 1, and 5 - 2
        ({"double": False}, {}, [4, 3], (8 + 4.5) / 2),
        ({"target_network": False}, {}, [1.5, 3], (1.125 + 4.5) / 2),
        ({}, {"weight": (0.5, 0.1)}, [2, 3], (1 + 0.45) / 2),
        ({}, {"has_target": (True, False)}, [2, 0], 2 / 2),
        (
            {"margin": 1, "margin_weight": 2},
            {"imitation": (0.5, 0)},
            [2, 3],
            (2 + 3 + 4.5) / 2,
        ),  # 3 + 1 - 1
        ({"huber_delta": 2}, {}, [2, 3], (2 + 4) / 2),
        # Noises of 2 and 0.5, which counts as 1. Their own losses add up to 3 / 2 + 4 / 0.5.
        ({"noise_weighting": True}, {}, [1, 3], (0.5 + 4.5 + 9.5) / 2),
        ({"one_step_weight": 1}, {"horizons": 2}, [2, 3], 2 + 4.5),
    ],
)
def test_the_loss_by_hand(settings, batch, td_errors, loss):
    agent = with_values(
        np.array([1, 3, 2]), np.array([8, 4, 6]), **{"noise_weighting": False} | settings
    )
    outcome = agent.update(two_samples(**batch), tf.constant(1.0))
    assert outcome.td_error.numpy() == pytest.approx(td_errors, abs=1e-5)
    assert float(outcome.loss) == pytest.approx(loss)


def test_fused_updates_equal_eager_ones():
    demos = kerasrl.Demonstrations.record(Signs, read_sign, 5, seed=0)
    fused, eager = (small(agent="DQfD", demos=demos) for _ in range(2))
    batches = fused.replay.sample(8, 0, only_demos=True)._replace(draws=NO_NOISE)
    call = FusedUpdate(fused.update, Outcome((32,), ()), fused.network.acting.fetch, True)
    outcomes, weights = call(batches, 2.0, 5)
    losses = [
        float(
            eager.update(tf.nest.map_structure(lambda x, i=i: tf.constant(x[i]), batches), 2.0).loss
        )
        for i in range(5)
    ]
    assert outcomes.loss == pytest.approx(losses, rel=1e-4)
    assert weights == pytest.approx(eager.network.acting.fetch().numpy(), abs=1e-4)


def learnt_value(env, steps=3_000, **settings):
    agent = small(env, exploration_final_eps=1, **settings)
    agent.fit(steps, verbose=0)
    return float(np.mean(agent.model(np.zeros((1, 1)))))


@pytest.mark.parametrize(("terminates", "value"), [(True, 1), (False, 2)])
@pytest.mark.slow
def test_a_time_limit_is_not_termination(terminates, value):
    learnt = learnt_value(lambda: Constant(terminates=terminates), gamma=0.5)
    assert learnt == pytest.approx(value, abs=0.05)


@pytest.mark.parametrize("rewards", [[100, 100, 100, -100], [0] * 9 + [100]])
def test_a_lopsided_reward_is_learnt_without_bias(rewards):
    learnt = learnt_value(lambda: Constant(rewards), 6_000)
    assert learnt == pytest.approx(np.mean(rewards), abs=3)


@pytest.mark.parametrize("pay", [1e-4, 1e4])
def test_the_scale_of_rewards_does_not_matter(pay):
    agent = small(env_kwargs={"pay": pay}, gamma=0.5)
    agent.fit(2_000, verbose=0)
    assert agent.evaluate(10).mean_return == pytest.approx(5 * pay)


def test_demonstrations_without_rewards_teach_with_no_step():
    signs = np.arange(30) % 3
    demos = kerasrl.Demonstrations.from_arrays(
        np.c_[signs, np.ones(30)], signs - 1, None, signs == 2
    )
    agent = small(agent="DQfD", demos=demos, pretrain_updates=301)
    agent.fit(0, verbose=0)
    agent.fit(0, verbose=0)
    assert (agent.steps, agent.updates) == (0, 301)
    assert agent.evaluate(10).mean_return == 5


def test_default_dqn_learns_cartpole():
    agent = kerasrl.DQN("CartPole-v1", seed=0)
    agent.fit(40_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return > 400


def test_default_dqfd_lands_with_no_step():
    agent = kerasrl.DQfD("LunarLander-v3", demos="lunar_lander", seed=0)
    agent.fit(0, verbose=0)
    assert agent.evaluate(30, seed=0).mean_return > 150


def test_divergence_is_reported_and_never_saved():
    agent = small(learning_rate=1e30)
    with pytest.raises(NonFiniteError, match="learning_rate"):
        agent.fit(500, out="run", verbose=0)
    assert np.isfinite(kerasrl.load("run").network.online.numpy()).all()


def test_what_cannot_work_is_refused_when_the_agent_is_made():
    with pytest.raises(EnvError, match="among Discrete, MultiDiscrete"):
        kerasrl.DQN("Pendulum-v1")
    with pytest.raises(SettingsError, match="needs demonstrations"):
        kerasrl.DQfD("CartPole-v1")
    with pytest.raises(SettingsError, match="is never copied"):
        kerasrl.DQN(Signs(), n_envs=4)


def test_a_stable_baselines_policy_name_gets_advice():
    with pytest.raises(SettingsError, match="Leave 'MlpPolicy' out"):
        kerasrl.DQN("MlpPolicy", "CartPole-v1")
