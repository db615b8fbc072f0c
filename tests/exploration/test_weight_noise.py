from functools import partial

import numpy as np
import pytest
import tensorflow as tf

import kerasrl
from benchmarks.tasks import Chain
from kerasrl.exploration.weight_noise import epsilon_distance, policy_distance
from tests.small import slow_among, small

FRAMES = {"observation": np.array([[0, 1], [2, 1]], np.float32)}


@pytest.mark.parametrize("agent", ["DQN", "IQN"])
def test_noise_in_the_weights_equals_noise_beside_them(agent):
    agent = small(agent=agent, exploration="noisy_net")
    noise, network = agent.explorer.noise.draw(1, np.random.default_rng(0)), agent.network
    folded = network(network.online, FRAMES, {name: tf.constant(x[0]) for name, x in noise.items()})
    assert network.acting.exploring(FRAMES | noise) == pytest.approx(folded.numpy(), abs=1e-4)
    assert np.abs(folded - network.acting.run(network.parts.outputs[0], FRAMES)).max() > 0.1


def test_each_environment_keeps_its_noise_until_its_episode_ends():
    explorer, generator = small(exploration="parameter_noise").explorer, np.random.default_rng(0)

    def noise(lengths):
        return np.hstack(list(explorer.with_noise({}, np.array(lengths), generator).values()))

    first, second = noise([0, 0, 0]), noise([1, 0, 1_000])
    assert (first != second).any(axis=1).tolist() == [False, True, True]
    assert (first[0] != first[1]).any()


def test_parameter_noise_reaches_neither_learning_nor_evaluation():
    agent = small(exploration="parameter_noise")
    assert agent.network.online.shape == small().network.online.shape
    assert agent.draws(1, np.random.default_rng(0)) == {"online": {}, "target": {}}
    before = agent.q_values(FRAMES["observation"])
    agent.explorer.noise.scale = 100.0
    assert agent.q_values(FRAMES["observation"]).tolist() == before.tolist()


def test_distances_by_hand():
    assert epsilon_distance(0.2, 2) == pytest.approx(-np.log(0.9))
    clean, noisy = np.log([[0.5, 0.5, 7.0]]), np.log([[0.8, 0.2, 1.0]])
    expected = 0.5 * np.log(0.5 / 0.8) + 0.5 * np.log(0.5 / 0.2)
    assert policy_distance(clean, noisy, np.array([True, True, False])) == pytest.approx(expected)


@pytest.mark.parametrize("exploration", slow_among(["parameter_noise", "noisy_net"], ["noisy_net"]))
def test_it_finds_the_far_end_of_a_chain(exploration):
    agent = kerasrl.DQN(
        partial(Chain, 25), exploration=exploration, seed=0, stop_at=1, eval_freq=4_000
    )
    assert np.nanmax(agent.fit(80_000, verbose=0)["eval_return"]) > 1
