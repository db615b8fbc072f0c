"""What every agent promises. A new agent adds one line to AGENTS."""

import random
from functools import partial

import keras
import numpy as np
import pytest
from gymnasium import spaces

import kerasrl
from kerasrl.errors import EnvError
from tests.envs import SIGNS, Dials, Doors, Signs
from tests.small import small, weights

# Each agent, and whether it needs demonstrations.
AGENTS = {"DQN": False, "DQfD": True, "IQN": False}

# Between them these have every kind of leaf. The other forms run on one agent.
MIXED = ("nested", "picture and vector")


@pytest.fixture(params=AGENTS)
def make(request):
    def make(env="Signs-v0", poor_action=0, **settings):
        if AGENTS[request.param]:
            played = partial(Signs, **settings["env_kwargs"]) if "env_kwargs" in settings else env
            poor = kerasrl.Demonstrations.record(played, lambda _: poor_action, 2, seed=0)
            settings["demos"] = "cartpole" if env == "CartPole-v1" else poor
        return small(env, request.param, **settings)

    return make


@pytest.mark.parametrize(
    ("make", "form"),
    [(name, form) for name in AGENTS for form in SIGNS if name == "DQN" or form in MIXED],
    indirect=["make"],
)
def test_it_learns_in_every_space_and_comes_back_from_a_file(make, form):
    agent = make(env_kwargs={"form": form}, gamma=0.5, margin=0.1, exploration_final_eps=0.3)
    agent.fit(3_000, verbose=0)
    agent.save("agent.h5", replay=False)
    assert kerasrl.load("agent.h5").evaluate(20, seed=0).mean_return == 5


@pytest.mark.parametrize(
    "space",
    [spaces.MultiDiscrete([2, 3], start=[-1, 4]), spaces.MultiBinary((2, 4))],
    ids=["few combinations", "many"],
)
def test_it_learns_actions_in_parts(make, space):
    poor = np.zeros(space.shape, int) + getattr(space, "start", 0)
    agent = make(partial(Dials, space), poor, margin=0.1, exploration_final_eps=0.3)
    agent.fit(3_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return == 1
    assert space.contains(agent.predict(1))
    assert agent.predict([0, 1]).shape == (2, *space.shape)


def test_masks_bind_training_and_acting(make):
    agent = make(Doors, margin=0.1, exploration_final_eps=0.3)
    agent.fit(2_000, verbose=0)  # the environment asserts that no masked action is taken
    assert agent.evaluate(3).mean_return == 3
    assert agent.predict(0, mask=[1, 1, 0]) == 1


def test_a_seed_decides_the_run_and_no_global_state_is_touched(make):
    def global_state():
        legacy = np.random.get_state()[1].tobytes()  # noqa: NPY002
        return random.getstate(), legacy, keras.config.floatx()

    before, results = global_state(), []
    for seed in (1, 1, 2):
        agent = make(seed=seed)
        agent.fit(200, verbose=0)
        results.append(weights(agent))
    assert results[0] == results[1] != results[2]
    assert global_state() == before


@pytest.mark.parametrize("env", ["CartPole-v1", "LunarLander-v3"])
def test_resuming_in_a_new_process_is_exact(make, python, env):
    unbroken, stopped = make(env, buffer_size=700), make(env, buffer_size=700)
    unbroken.fit(1_500, verbose=0)
    stopped.fit(812, verbose=0)
    assert stopped.tally.lengths.any()
    stopped.save("agent.h5")
    python("import kerasrl; a = kerasrl.load('agent.h5'); a.fit(688); a.save('agent.h5')")
    assert weights(kerasrl.load("agent.h5")) == weights(unbroken)


def test_nothing_between_two_fits_changes_the_result(make):
    unbroken, disturbed = make("CartPole-v1"), make("CartPole-v1")
    unbroken.fit(600, verbose=0)
    disturbed.fit(0, verbose=0)
    disturbed.fit(250, out="run", verbose=0)
    assert disturbed.steps == 252
    disturbed.evaluate(3)
    disturbed.predict(np.zeros(4), deterministic=False)
    disturbed.close()
    disturbed.fit(348, verbose=0)
    assert weights(disturbed) == weights(unbroken)


def test_plain_keras_opens_the_file_and_picks_the_same_actions(make, python):
    agent = make("CartPole-v1")
    agent.fit(1_000, verbose=0)
    agent.save("agent.h5")
    observations = np.random.default_rng(0).normal(size=(200, 4))
    np.save("observations.npy", observations)
    printed = python(
        "import sys, keras, numpy; sys.modules['kerasrl'] = None\n"
        "model = keras.models.load_model('agent.h5', compile=False)\n"
        "print(model(numpy.load('observations.npy')).numpy().argmax(1).tolist())"
    )
    assert printed.strip() == str(agent.predict(observations).tolist())
    assert {"0", "1"} <= set(printed)


def test_predict_takes_one_observation_or_a_batch(make):
    agent = make()
    batch = np.array([[0, 1], [1, 1], [2, 1]])
    assert all(agent.action_space.contains(agent.predict(one)) for one in batch)
    assert agent.predict(batch).tolist() == [agent.predict(list(one)) for one in batch]
    with pytest.raises(EnvError, match=r"shape \(3,\), but its space has shape \(2,\)"):
        agent.predict([1, 2, 3])
