from functools import partial

import numpy as np
import pytest

import kerasrl
from kerasrl.errors import SettingsError
from tests.envs import Counter, Signs, read_sign
from tests.small import small


def test_all_of_a_rollouts_epochs_are_one_call_and_a_kl_limit_cuts_it_short():
    agent = small(agent="PPO", n_epochs=30, batch_size=10)
    calls, fused = [], agent._fused
    agent._fused = lambda *arguments: calls.append(1) or fused(*arguments)
    agent.fit(80, verbose=0)
    assert (len(calls), agent.updates) == (2, 2 * 30 * 4)

    agent = small(agent="PPO", n_epochs=30, batch_size=10, target_kl=1e-3)
    agent.fit(40, verbose=0)
    assert 1 < agent.updates == int(agent.network.descent.count) < 30


def test_reinforce_learns_the_returns_of_episodes_longer_than_a_rollout():
    """Rewards are 1 to 12, so the first state's return is 78."""
    agent = small(partial(Counter, 12), "REINFORCE", gamma=1, rollout_steps=5, learning_rate=0.01)
    agent.fit(40, verbose=0)
    assert agent.updates == 0
    agent.fit(8_000, verbose=0)
    assert agent.values([[0], [11]]) == pytest.approx([78, 12], abs=5)


def test_reinforce_learns_without_a_baseline():
    agent = small(agent="REINFORCE", baseline=False, gamma=0.5)
    agent.fit(8_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return == 5
    with pytest.raises(SettingsError, match="baseline=False"):
        agent.values([0, 1])


def test_a_rollout_of_one_step_gives_no_nan():
    agent = small(Signs(), "A2C", rollout_steps=1)
    assert np.isfinite(agent.fit(50, verbose=0)["loss"][-1])


def test_ppo_starts_as_its_teacher_and_then_passes_it():
    demos = kerasrl.Demonstrations.record("Signs-v0", lambda x: min(read_sign(x), 0), 10, seed=0)
    agent = small(agent="PPO", demos=demos, gamma=0.5, pretrain_updates=300, ent_coef=0.2)
    agent.fit(0, verbose=0)
    assert agent.predict([[0, 1], [1, 1], [2, 1]]).tolist() == [-1, 0, 0]
    agent.fit(5_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return == 5


def test_cloning_holds_out_whole_episodes_and_stops_at_its_best():
    """The actions are random, so there is nothing to learn but the training episodes by heart."""
    generator = np.random.default_rng(0)
    seen, actions = generator.normal(size=(100, 4)), generator.integers(2, size=100)
    demos = kerasrl.Demonstrations.from_arrays(seen, actions, None, np.arange(100) % 10 == 9)
    settings = {"validation_fraction": 0.3, "pretrain_updates": 50_000, "patience": 300}
    agent = small("CartPole-v1", "BC", demos=demos, **settings)
    held = agent.cloning.validation_rows
    assert np.unique(held // 11, return_counts=True)[1].tolist() == [10, 10, 10]

    metrics = agent.fit(1_000, verbose=0)
    assert (agent.steps, agent.pretrain_updates_left) == (0, 0)
    assert agent.updates < 2_000
    steps = held - held // 11
    logits = agent.scores({"observation": seen[steps]})
    log_chances = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    labels = 0.025 + 0.95 * np.eye(2)[actions[steps]]
    loss = -(labels * log_chances).sum(axis=1).mean()
    assert metrics["validation_loss"][-1] == pytest.approx(loss, rel=1e-3)


def test_other_rollout_settings_at_loading_start_a_new_rollout():
    agent = small(agent="PPO")
    agent.fit(100, verbose=0)
    agent.save("agent.h5")
    agent = kerasrl.load("agent.h5", n_envs=2, rollout_steps=7)
    updates = agent.updates
    agent.fit(30, verbose=0)
    assert agent.updates > updates


@pytest.mark.parametrize("name", ["PPO", "DQN"])
def test_curiosity_raises_values_but_not_the_rewards_stored_or_reported(name):
    agent = small(partial(Signs, pay=0.0), name, curiosity=1.0, gamma=0.5)
    metrics = agent.fit(3_000, verbose=0)
    value = agent.values([0, 1]) if name == "PPO" else agent.q_values([0, 1]).max()
    assert value > 0.5  # the next sign can't be foreseen
    assert metrics["mean_return"][-1] == 0
    assert not agent._store.reward.any()
