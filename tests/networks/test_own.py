import json

import keras
import numpy as np
import pytest
from keras import layers

import kerasrl
from kerasrl.errors import FileError, SettingsError
from kerasrl.networks.acting import NumpyActing
from kerasrl.networks.description import describe, rebuild
from tests.small import small

BATCH = np.array([[0, 1], [1, 1], [2, 1]], np.float32)


class Doubling(layers.Layer):
    def call(self, x):
        return 2 * x


class Subclassed(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.dense = layers.Dense(16, activation="relu")

    def call(self, x):
        return self.dense(x)


def model_of(*inner):
    return keras.Sequential([keras.Input((2,)), *inner])


def test_a_model_is_copied_with_its_weights_and_frozen_ones_stay():
    frozen = layers.Dense(16, activation="tanh", trainable=False)
    model = model_of(frozen, layers.Dense(16, activation="relu"), layers.LayerNormalization())
    before = model.get_weights()
    agent = small(network=model, hidden=(), gamma=0.5, weight_decay=0.1)
    agent.fit(2_000, verbose=0)
    assert agent.evaluate(10, seed=0).mean_return == 5
    assert isinstance(agent.network.acting, NumpyActing)
    assert all(map(np.array_equal, before, model.get_weights(), strict=True))
    agent.save("agent.h5")
    loaded = kerasrl.load("agent.h5")
    assert loaded.q_values(BATCH) == pytest.approx(loaded.model(BATCH).numpy(), abs=1e-4)
    assert loaded.q_values(BATCH).tolist() == agent.q_values(BATCH).tolist()
    assert np.array_equal(loaded.own_network.get_weights()[0], before[0])


def test_moving_statistics_reach_the_target_and_dropout_only_trains():
    model = model_of(
        layers.Dense(8, bias_initializer="ones"), layers.BatchNormalization(), layers.Dropout(0.5)
    )
    agent = small(network=model)
    seed = agent.network.graph.shared[0].numpy()
    agent.fit(1_000, verbose=0)
    graph = agent.network.graph
    mean = graph.flat.views(agent.network.target.numpy())[id(graph.statistics[0])]
    assert mean == pytest.approx(np.ones(8), abs=0.5)
    assert graph.shared[0].numpy()[1] == seed[1] + agent.updates
    assert agent.q_values(BATCH).tolist() == agent.q_values(BATCH).tolist()


def test_regularisers_and_constraints_apply():
    positive = layers.Dense(8, kernel_constraint="non_neg")
    agent = small(
        network=model_of(positive, layers.Dense(8, kernel_regularizer=keras.regularizers.L2(100)))
    )
    agent.fit(2_000, verbose=0)
    first, _, second, _ = agent.model.get_layer(agent.own_network.name).get_weights()
    assert first.min() > -1e-6
    assert np.abs(second).max() < 0.02


def test_a_function_gets_the_observations_structure():
    def body(inputs):
        assert (inputs["view"].shape, inputs["extra"].shape) == ((None, 6, 7, 3), (None, 1))
        return layers.Concatenate()([layers.Flatten()(inputs["view"]), inputs["extra"]])

    agent = small(network=body, env_kwargs={"form": "picture and vector"}, gamma=0.5)
    agent.fit(2_000, verbose=0)
    agent.save("agent.h5")
    assert kerasrl.load("agent.h5").evaluate(10, seed=0).mean_return == 5


@pytest.mark.parametrize("kind", [Doubling, Subclassed])
@pytest.mark.usefixtures("without_xla")
def test_a_layer_of_ones_own_is_named_and_passed_again(kind):
    network = Subclassed() if kind is Subclassed else model_of(layers.Dense(8), Doubling())
    agent = small(network=network)
    agent.fit(200, verbose=0)
    agent.save("agent.h5")
    with pytest.raises(FileError, match=f"custom_objects={{'{kind.__name__}'"):
        kerasrl.load("agent.h5")
    for again in ({"custom_objects": {kind.__name__: kind}}, {"network": network}):
        loaded = kerasrl.load("agent.h5", **again)
        assert loaded.q_values(BATCH).tolist() == agent.q_values(BATCH).tolist()
    with pytest.raises(SettingsError, match="aren't those that the checkpoint holds"):
        kerasrl.load("agent.h5", network=model_of(layers.Dense(3)))
    with pytest.raises(SettingsError, match="can't be changed"):
        kerasrl.load("agent.h5", network="dense")


def test_another_network_with_the_same_weights_is_refused():
    small(network=model_of(layers.Dense(8), layers.ReLU())).save("agent.h5")
    with pytest.raises(SettingsError, match="holds: Dense, ReLU"):
        kerasrl.load("agent.h5", network=model_of(layers.Dense(8)))


def test_an_embedding_is_refused_since_no_ids_reach_it():
    with pytest.raises(SettingsError, match="Embedding needs ids"):
        small(network=lambda x: layers.Embedding(3, 4)(x))
    with pytest.raises(SettingsError, match=r"It expects \(\)"):
        small(network=keras.Sequential([keras.Input(()), layers.Embedding(3, 4)]))


def test_a_description_never_runs_or_imports_code():
    with pytest.raises(FileError, match=r"Lambda.*Pass network= again"):
        rebuild(describe(model_of(layers.Lambda(lambda x: x))), {}, "agent.h5")
    config = json.loads(describe(model_of(layers.Dense(2))))
    config["config"]["layers"][1]["module"] = "tests.envs"
    with pytest.raises(FileError, match="never runs or imports"):
        rebuild(json.dumps(config), {}, "agent.h5")


def test_a_model_for_other_observations_is_refused_with_their_shape():
    with pytest.raises(SettingsError, match=r"reach it with shape \(2,\)"):
        small(network=keras.Sequential([keras.Input((5,)), layers.Dense(4)]))
