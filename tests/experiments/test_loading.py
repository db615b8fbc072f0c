import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kerasrl
from kerasrl.checkpoint import blocks, file
from kerasrl.errors import EnvError, FileError, SettingsError
from kerasrl.experiments.loading import MissingEnvironmentWarning
from tests.checkpoint.forged import FIXTURES
from tests.envs import Signs
from tests.small import small, weights

pytestmark = pytest.mark.usefixtures("without_xla")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "agent.h5"
    agent = small("CartPole-v1", "DQfD", demos="cartpole")
    agent.fit(400, verbose=0)
    agent.save(path)
    return path


def test_an_override_takes_effect(saved):
    agent = kerasrl.load(saved, learning_rate=1e-12)
    before, updates = agent.network.online.numpy(), agent.updates
    agent.fit(100, verbose=0)
    assert agent.updates > updates
    assert agent.network.online.numpy() == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("override", [{"n_envs": 2}, {"buffer_size": 5_000}, {"single_env": True}])
def test_replay_survives_a_change_of_shape(saved, override):
    agent = kerasrl.load(saved, **override)
    assert np.count_nonzero(agent.replay.own.store.kind) > 350
    agent.fit(100, verbose=0)
    assert agent.steps == 500


@pytest.mark.parametrize("override", [{"hidden": (8,)}, {"seed": 5}, {"demos": "acrobot"}])
def test_an_override_that_cannot_take_effect_is_refused(saved, override):
    with pytest.raises(SettingsError, match="can't be changed when loading"):
        kerasrl.load(saved, **override)


def test_another_environments_spaces_are_refused(saved):
    with pytest.raises(EnvError, match=r"shape \(6,\), but this agent was made for shape \(4,\)"):
        kerasrl.load(saved, env="Acrobot-v1")


def test_loading_and_saving_again_loses_nothing(saved):
    kerasrl.load(saved).save("again.h5")
    first, second = kerasrl.load(saved), kerasrl.load("again.h5")
    for agent in (first, second):
        agent.fit(100, verbose=0)
    assert weights(first) == weights(second)


def test_without_replay_it_keeps_its_demonstrations_and_does_not_pretrain_again(saved):
    kerasrl.load(saved).save("light.h5", replay=False)
    agent = kerasrl.load("light.h5")
    updates = agent.updates
    agent.fit(40, verbose=0)
    assert (len(agent.demos), agent.updates) == (10, updates)
    agent.fit(200, verbose=0)
    assert updates < agent.updates < updates + 100


def test_a_function_must_be_passed_again_but_not_to_act():
    agent = small(Signs)
    agent.save("agent.h5")
    with pytest.warns(MissingEnvironmentWarning):
        loaded = kerasrl.load("agent.h5")
    assert loaded.predict([1, 1]) == agent.predict([1, 1])
    with pytest.raises(EnvError, match="its environment, Signs, passed again as env="):
        loaded.fit(4)
    assert kerasrl.load("agent.h5", env=Signs).fit(4, verbose=0)["steps"] == [4]


@pytest.mark.parametrize("where", ["env", "wrappers"])
def test_a_file_never_makes_us_import(saved, where, monkeypatch):
    Path("planted.py").write_text("")
    monkeypatch.syspath_prepend(".")
    parts = file.read(saved, file.CHECKPOINT)
    if where == "env":
        parts["header"]["recipe"]["env_id"] = "planted:CartPole-v1"
    else:
        parts["header"]["settings"]["wrappers"] = ["planted:Wrapper"]
    file.write(Path("agent.h5"), file.CHECKPOINT, parts)
    with pytest.warns(MissingEnvironmentWarning, match="planted"):
        kerasrl.load("agent.h5")
    assert "planted" not in sys.modules


def test_replay_comes_back_whole_a_block_at_a_time(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 5_000)
    agent = small("Spot-v0", network="dense", hidden=(2,), learning_starts=10**6)
    agent.fit(100, verbose=0)
    agent.save("agent.h5")
    stored = agent.replay.own.store.frames["observation"]
    assert np.array_equal(kerasrl.load("agent.h5").replay.own.store.frames["observation"], stored)

    content = bytearray(Path("agent.h5").read_bytes())
    content[content.rindex(stored[0].tobytes())] ^= 1
    Path("agent.h5").write_bytes(content)
    with pytest.raises(FileError, match="fails its checksum"):
        kerasrl.load("agent.h5")


def test_a_network_that_a_file_only_names_is_never_imported():
    small().save("agent.h5")
    parts = file.read(Path("agent.h5"), file.CHECKPOINT)
    parts["header"]["settings"]["network"] = "colorsys:rgb_to_hsv"
    file.write(Path("named.h5"), file.CHECKPOINT, parts)
    with pytest.raises(FileError, match="doesn't describe"):
        kerasrl.load("named.h5")


def test_an_environment_that_cannot_open_its_device_leaves_an_agent_that_acts(monkeypatch):
    def unplugged():
        raise OSError("the arm is unplugged")

    monkeypatch.setitem(
        gym.registry, "Signs-v0", gym.envs.registration.EnvSpec("Signs-v0", unplugged)
    )
    with pytest.warns(MissingEnvironmentWarning, match="the arm is unplugged"):
        agent = kerasrl.load(FIXTURES / "version_1/dqn.h5")
    assert agent.predict([1, 1]) in agent.action_space
