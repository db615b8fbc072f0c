import keras
import numpy as np
import pytest
from gymnasium import spaces

from kerasrl.networks.saliency import Saliency
from tests.envs import Dials
from tests.small import small


def with_random_weights(agent):
    """An untrained policy is indifferent to everything."""
    network = agent.network
    weights = np.random.default_rng(0).normal(0, 0.1, network.online.shape)
    network.average.assign(weights.astype(np.float32))
    network.refresh()
    return agent


def explain(agent, observation, mask=None):
    frames = agent.windows.read(observation, "The test")[0]
    if mask is not None:
        frames["mask"] = np.array([mask], bool)
    actions = agent.choose_actions(frames)
    return Saliency(agent.network, agent.windows, agent.actions)(frames, actions), actions[0]


def test_shares_add_up_to_the_gain_in_lead_over_the_allowed_actions():
    agent = with_random_weights(small("Signs-v0", "IQN", activation="tanh"))
    shares, action = explain(agent, [2, 1], mask=[1, 0, 1])
    gain = (agent.q_values([2, 1]) - agent.q_values([0, 0])) @ [-action, 0, action]
    assert shares["observation"].sum() == pytest.approx(gain, rel=0.01)
    assert not explain(agent, [2, 1], mask=[0, 1, 0])[0]["observation"].any()


@pytest.mark.parametrize("name", ["SAC", "PPO"])
def test_a_continuous_action_is_explained_even_at_its_bound(name):
    agent = with_random_weights(small("Aim-v0", name, activation="relu", layer_norm=False))
    shares, action = explain(agent, [1e5, 0])
    assert np.abs(agent.actions.from_env(action[None])).min() == 1
    assert shares["observation"][0] > 1
    assert shares["observation"][1] == 0


@pytest.mark.parametrize("network", ["cnn", "lstm"])
def test_heat_falls_on_the_pixel_that_is_lit_in_any_step_of_the_history(network):
    settings = {"env_kwargs": {"form": "channels first"}, "filters": (2,), "lstm_units": 4}
    agent = with_random_weights(small(history=2, network=network, **settings))
    window = np.zeros((2, 3, 6, 7), np.float32)
    window[0, 1, 2, 5] = window[1, 2, 4, 0] = 1
    assert np.argwhere(explain(agent, window)[0]["observation"]).tolist() == [[1, 2, 5], [2, 4, 0]]


def test_categories_get_shares_and_what_is_unused_gets_none():
    def only_value(inputs):
        return keras.Model(inputs, keras.layers.Dense(4)(inputs["value"]))

    agent = with_random_weights(small(env_kwargs={"form": "dict"}, network=only_value))
    shares, _ = explain(agent, {"value": 2, "q": [1.0]})
    assert shares["observation['value']"] != 0
    assert shares["observation['q']"].tolist() == [0]


def test_an_action_in_many_parts_is_explained():
    agent = with_random_weights(small(Dials(spaces.MultiDiscrete([6, 6, 5]))))
    assert 0 < abs(explain(agent, 1)[0]["observation"]) < 100
