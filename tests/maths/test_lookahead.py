import keras
import numpy as np
import pytest
import tensorflow as tf

from kerasrl import Lookahead


def test_every_period_the_fast_weights_restart_halfway():
    weight, optimizer, path = keras.Variable(0.0), Lookahead(keras.optimizers.SGD(1.0), 3), []
    for _ in range(6):
        optimizer.apply([tf.constant(-1.0)], [weight])
        path.append(float(weight))
    assert path == [1, 2, 1.5, 2.5, 3.5, 3]


def test_it_trains_an_ordinary_keras_model():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile(Lookahead.from_config(Lookahead(keras.optimizers.SGD(0.3)).get_config()), "mse")
    x = np.linspace(-1, 1, 32)[:, None]
    model.fit(x, 3 * x, epochs=60, verbose=0)
    assert model.get_weights()[0].item() == pytest.approx(3, abs=0.1)
