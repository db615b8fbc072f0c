"""The contract again, for each network and each kind of exploration."""

import random

import keras
import numpy as np
import pytest
from keras import layers

import kerasrl
from tests.envs import Doors
from tests.small import slow_among, small, weights


def with_state(inputs):
    x = layers.BatchNormalization()(layers.Dense(32)(layers.Flatten()(inputs)))
    return keras.Model(inputs, layers.Dropout(0.1)(layers.ReLU()(x)))


CONVOLVING = {"env_kwargs": {"form": "picture"}, "filters": (8,)}
CONTINUOUS = {"env_kwargs": {"is_continuous": True}}
VARIANTS = {
    "dense": {},
    "cnn": CONVOLVING,
    "lstm": {"network": "lstm"},
    "lstm on pictures": {"network": "lstm", **CONVOLVING},
    "inception_lstm": {"network": "inception_lstm", "filters": (4,), "dueling": False},
    "own": {"network": with_state, "hidden": ()},
    "parameter_noise": {"exploration": "parameter_noise"},
    "noisy_net": {"exploration": "noisy_net"},
    "IQN, noisy_net, cnn": {"agent": "IQN", "exploration": "noisy_net", **CONVOLVING},
    "IQN, parameter_noise": {"agent": "IQN", "exploration": "parameter_noise", "risk": "deviation"},
    "lookahead, schedule": {"optimizer": "lookahead", "learning_rate_schedule": "cosine"},
    "curiosity": {"curiosity": 0.1},
    "PPO, cnn": {"agent": "PPO", **CONVOLVING},
    "PPO, own, curiosity": {"agent": "PPO", "network": with_state, "curiosity": 0.1},
    "A2C, lstm": {"agent": "A2C", "network": "lstm", "learning_rate": 0.01},
    "SAC, own, curiosity": {"agent": "SAC", "network": with_state, "curiosity": 0.1, **CONTINUOUS},
    "TD3, cnn, parameter_noise": {
        "agent": "TD3",
        "exploration": "parameter_noise",
        "env_kwargs": {"form": "picture", "is_continuous": True},
        "filters": (8,),
    },
    "DDPG, lstm, ornstein_uhlenbeck, priorities": {
        "agent": "DDPG",
        "network": "lstm",
        "exploration": "ornstein_uhlenbeck",
        "prioritized": True,
        **CONTINUOUS,
    },
}


# The rest show each kind of layer and of noise.
SLOW = {name for name in VARIANTS if "," in name} | {
    "lstm",
    "lstm on pictures",
    "dense",
    "curiosity",
}


@pytest.mark.parametrize("variant", slow_among(VARIANTS, SLOW))
def test_it_learns_to_remember_resumes_exactly_and_opens_in_plain_keras(variant, new_process):
    before, settings = random.getstate(), VARIANTS[variant]
    if settings.get("agent") not in ("PPO", "A2C"):
        settings = settings | {"buffer_size": 900}  # so that the ring wraps
    unbroken, stopped = (small("Recall-v0", history=3, **settings) for _ in range(2))
    unbroken.fit(1_500, verbose=0)
    assert unbroken.evaluate(30, seed=0).mean_return > 0.8
    stopped.fit(500, verbose=0)
    stopped.evaluate(2)
    stopped.predict(stopped.windows.space.sample(), deterministic=False)
    stopped.fit(512, verbose=0)
    stopped.save("agent.h5")
    assert random.getstate() == before

    windows = np.array([stopped.windows.space.sample() for _ in range(5)])
    np.save("windows.npy", windows)
    new_process(
        "import keras, numpy as np\n"
        "model = keras.models.load_model('agent.h5', compile=False)\n"
        "np.save('scores.npy', model(np.load('windows.npy')))\n"
        "import kerasrl, tests.envs\n"
        "agent = kerasrl.load('agent.h5'); agent.fit(488); agent.save('agent.h5')"
    )
    scores = stopped.scores({"observation": windows})
    assert np.load("scores.npy") == pytest.approx(scores, rel=1e-3, abs=1e-3)
    assert weights(kerasrl.load("agent.h5")) == weights(unbroken)


@pytest.mark.slow
def test_a_dim_spot_is_found_against_a_screens_background():
    agent = small("Spot-v0", filters=(8,))
    agent.fit(1_500, verbose=0)
    agent.save("agent.h5", replay=False)
    assert kerasrl.load("agent.h5").evaluate(100, seed=0).mean_return > 0.9


@pytest.mark.parametrize("exploration", ["parameter_noise", "noisy_net"])
def test_noise_keeps_to_masks_and_works_with_demonstrations(exploration):
    demos = kerasrl.Demonstrations.record(Doors, lambda _: 0, 2, seed=0)
    agent = small(Doors, "DQfD", demos=demos, exploration=exploration, margin=0.1)
    agent.fit(3_000, verbose=0)  # the environment asserts that no masked action is taken
    assert agent.evaluate(3).mean_return == 3
