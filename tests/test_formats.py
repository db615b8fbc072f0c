"""Files that released versions wrote must keep opening, whole. Never write the fixtures again."""

import json
from pathlib import Path

import numpy as np
import pytest

import kerasrl
from tests.envs import Signs

pytestmark = pytest.mark.usefixtures("without_xla")
VERSION_1 = Path(__file__).parent / "fixtures" / "version_1"
VERSION_2, VERSION_3 = VERSION_1.with_name("version_2"), VERSION_1.with_name("version_3")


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


@pytest.mark.parametrize("name", ["sac", "td3", "ppo", "reinforce", "bc"])
def test_a_version_3_checkpoint_gives_its_outputs_and_trains_on(name):
    expected = json.loads((VERSION_3 / "values.json").read_text())[name]
    agent = kerasrl.load(VERSION_3 / f"{name}.h5")
    ones = np.ones((1, *agent.observation_space.shape), np.float32)
    assert agent.model(ones).numpy()[0] == pytest.approx(expected, rel=1e-3, abs=1e-3)
    updates = agent.updates
    agent.fit(100, verbose=0)
    assert agent.updates > updates


def test_version_3_demonstrations_keep_their_columns_and_what_was_assumed():
    demos = kerasrl.Demonstrations.load(VERSION_3 / "demonstrations.h5")
    assert demos.returns.tolist() == [-0.5, -1]
    assert "level" in repr(demos.columns)
    assert demos.episodes.has_unknown_end.all()


def test_version_1_demonstrations_open():
    demos = kerasrl.Demonstrations.load(VERSION_1 / "demonstrations.h5")
    assert demos.returns.tolist() == [5, 5, 5]
    assert demos.observation_space == Signs().observation_space
    assert demos.player == "a script (read_sign)"
