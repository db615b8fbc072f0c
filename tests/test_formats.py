"""Files that released versions wrote must keep opening, whole. Never write the fixtures again."""

import json
from pathlib import Path

import numpy as np
import pytest

import kerasrl
from tests.envs import Signs

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1"
VERSION_2 = VERSION_1.with_name("version_2")


@pytest.mark.parametrize(("name", "updates"), [("dqn", 272), ("dqfd", 372)])
def test_a_version_1_checkpoint_acts_and_trains_on(name, updates):
    agent = kerasrl.load(VERSION_1 / f"{name}.h5")
    assert (agent.steps, agent.updates) == (612, updates)
    assert np.count_nonzero(agent.replay.own.store.kind) == 612
    assert agent.evaluate(10, seed=0).mean_return == 5
    agent.fit(100, verbose=0)
    assert agent.updates > updates


@pytest.mark.parametrize("name", ["iqn_cnn", "own_network", "inception_lstm", "screen"])
def test_a_version_2_checkpoint_gives_its_values_and_trains_on(name):
    expected = json.loads((VERSION_2 / "values.json").read_text())[name]
    agent = kerasrl.load(VERSION_2 / f"{name}.h5")
    ones = np.ones(agent.windows.space.shape, agent.windows.space.dtype)
    assert agent.q_values(ones) == pytest.approx(expected, rel=1e-3, abs=1e-3)
    updates = agent.updates
    agent.fit(32, verbose=0)
    assert agent.updates > updates


def test_version_1_demonstrations_open():
    demos = kerasrl.Demonstrations.load(VERSION_1 / "demonstrations.h5")
    assert demos.returns.tolist() == [5, 5, 5]
    assert demos.observation_space == Signs().observation_space
    assert demos.player == "a script (read_sign)"
