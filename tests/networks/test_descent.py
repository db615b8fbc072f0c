import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import optimizers

import kerasrl
from kerasrl.errors import SettingsError
from tests.small import SMALL, small, weights


class Halving(optimizers.SGD):
    def update_step(self, gradient, variable, learning_rate):
        super().update_step(gradient / 2, variable, learning_rate)


def made(**settings):
    defaults = {name: value for name, value in SMALL.items() if name != "learning_rate"}
    return kerasrl.DQN("CartPole-v1", **defaults | settings)


@pytest.mark.parametrize("name", ["Nadam", "RMSprop", "Lamb", "Adafactor"])
def test_flat_weights_move_as_keras_would_move_the_layers(name):
    network = small(optimizer=name.lower(), max_grad_norm=1e9).network
    flat, random = network.graph.flat, np.random.default_rng(0)
    twins = [keras.Variable(variable.numpy()) for variable in flat.variables]
    optimizer = getattr(optimizers, name)(SMALL["learning_rate"])
    for gradient in random.standard_normal((3, flat.size), np.float32):
        network.descend(tf.constant(gradient))
        optimizer.apply([tf.constant(g) for g in flat.views(gradient).values()], twins)
    expected = np.concatenate([twin.numpy().ravel() for twin in twins])
    assert network.online.numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.usefixtures("without_xla")
def test_an_object_brings_its_arguments_and_schedule_and_resumes_exactly():
    schedule = optimizers.schedules.PolynomialDecay(0.004, 100, 0.001)
    optimizer = kerasrl.Lookahead(optimizers.Nadam(schedule, beta_1=0.8), sync_period=5)
    unbroken, stopped = made(optimizer=optimizer), made(optimizer=optimizer)
    unbroken.fit(640, verbose=0)
    stopped.fit(192, out="run", verbose=0)
    resumed = kerasrl.load("run")
    resumed.fit(448, verbose=0)
    again = kerasrl.build("run/config.yaml")
    again.fit(640, verbose=0)
    assert weights(resumed) == weights(again) == weights(unbroken)
    assert resumed.network.descent.rate == pytest.approx(0.001)
    assert not optimizer.built


def test_an_objects_learning_rate_is_the_default():
    assert made(optimizer=optimizers.SGD(0.03)).settings.learning_rate == 0.03
    assert made(optimizer=optimizers.SGD(0.03), learning_rate=0.5).network.descent.rate == 0.5


def test_a_named_schedule_counts_steps():
    descent = made(
        learning_rate=0.3,
        learning_rate_schedule="linear",
        final_learning_rate=0.1,
        learning_rate_steps=100,
    ).network.descent
    descent.follow_schedule(25, updates=0)
    assert float(descent._optimizer.learning_rate) == pytest.approx(0.25)


def test_an_optimiser_of_ones_own_is_named_and_passed_again():
    made(optimizer=Halving()).save("agent.h5")
    with pytest.raises(SettingsError, match=r"no 'Halving'.*custom_objects"):
        kerasrl.load("agent.h5")
    loaded = kerasrl.load("agent.h5", custom_objects={"Halving": Halving})
    assert isinstance(loaded.network.descent._optimizer, Halving)
    with pytest.raises(SettingsError, match="Did you mean 'Nadam'"):
        made(optimizer="naddam")
    with pytest.raises(SettingsError, match="name or object"):
        made(optimizer=optimizers.Adam)
