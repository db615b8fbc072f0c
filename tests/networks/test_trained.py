import keras
import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

import kerasrl
from tests.envs import SIGNS


def trained(form="box", hidden=(8, 8), dueling=True, **settings):
    agent = kerasrl.DQN(
        observation_space=SIGNS[form][0],
        action_space=spaces.Discrete(3),
        **{"hidden": hidden, "dueling": dueling, "seed": 0, "single_env": False, **settings},
    )
    return agent.network, agent.layout


def samples(layout):
    layout.space.seed(0)
    return layout.stack([layout.space.sample() for _ in range(20)], "The test")


@pytest.mark.parametrize("form", SIGNS)
@pytest.mark.parametrize(("hidden", "dueling"), [((8, 8), True), ((), False)])
def test_numpy_the_update_and_a_saved_model_agree_with_keras(form, hidden, dueling):
    network, layout = trained(form, hidden, dueling)
    frames = samples(layout)
    network.cover([frames], np.array([3.0]))
    expected = pytest.approx(network.model(layout.nest(frames)).numpy(), rel=1e-4, abs=1e-4)
    assert network.acting.scores(frames) == expected
    assert network(network.average, frames).numpy() == expected
    network.model.save("model.h5")
    assert keras.models.load_model("model.h5")(layout.nest(frames)).numpy() == expected


def test_values_keep_their_meaning_when_the_units_grow():
    network, layout = trained()
    frames = samples(layout)
    network.cover([frames], np.array([1.0]))
    before = network.acting.scores(frames)
    network.cover([{"observation": 5 * frames["observation"]}], np.array([50.0]))
    assert network.units.reward.unit == 50
    assert network.acting.scores(frames) == pytest.approx(before, rel=1e-4, abs=1e-4)
    assert network(network.target, frames).numpy() == pytest.approx(before, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("jitter", [0, 1e-9])
def test_a_feature_that_first_moves_does_not_explode(jitter):
    network, _ = trained()
    still = {"observation": np.array([[0, 0], [1, jitter]], np.float32)}
    moved = {"observation": np.array([[0, 1], [1, 2]], np.float32)}
    network.cover([still], np.array([1.0]))
    usual = np.abs(network.acting.scores(still)).max()
    network.cover([moved], np.array([1.0]))
    assert np.abs(network.acting.scores(moved)).max() < 10 * usual


def test_jitter_follows_each_features_spread():
    network, _ = trained()
    network.cover([{"observation": np.array([[-10, 1], [10, 1]], np.float32)}], np.array([1.0]))
    frames = {"observation": np.zeros((50, 100, 2), np.float32)}
    network.units.jitter(frames, 0.1, np.random.default_rng(0))
    assert frames["observation"].std(axis=(0, 1)) == pytest.approx([1, 0], abs=0.05)


def descend(network):
    network.descend(tf.ones_like(network.online.value))
    return network.online.numpy()


def test_a_soft_target_moves_by_tau():
    network, _ = trained(tau=0.25, learning_rate=0.1)
    start = network.online.numpy()
    assert descend(network) == pytest.approx(start - 0.1, abs=1e-4)  # Adam's first step
    assert network.target.numpy() == pytest.approx(start - 0.025, abs=1e-4)


def test_a_hard_target_is_copied_at_its_interval_in_steps():
    network, _ = trained(target_update_interval=12, train_freq=4)
    is_copy = [(descend(network) == network.target.numpy()).all() for _ in range(6)]
    assert is_copy == [False, False, True] * 2


def test_weight_decay_is_decoupled():
    network, _ = trained(weight_decay=2.0, learning_rate=0.1)
    start = network.online.numpy()
    assert descend(network) == pytest.approx(0.8 * start - 0.1, abs=1e-4)
