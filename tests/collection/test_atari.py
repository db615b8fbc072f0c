import numpy as np
import pytest

import kerasrl
from kerasrl.demonstrations import pong
from kerasrl.errors import EnvError
from tests.small import weights

TINY = {"filters": (4, 4), "hidden": (8,), "n_envs": 2, "learning_starts": 50, "seed": 0}


def test_a_game_needs_no_wrappers_and_each_frame_is_stored_once():
    agent, twin = (kerasrl.DQN("ALE/Pong-v5", buffer_size=500, **TINY) for _ in range(2))
    assert (agent.settings.network, agent.settings.history) == ("cnn", 4)
    for one in (agent, twin):
        one.fit(200, verbose=0)
    assert weights(agent) == weights(twin)
    frames = agent.replay.own.store.frames["observation"]
    assert (frames.shape, frames.dtype) == ((500, 84, 84), np.uint8)
    agent.save("pong.h5")
    with pytest.warns(UserWarning, match="can't be put back"):
        kerasrl.load("pong.h5").fit(20, verbose=0)


def test_learning_clips_rewards_but_scores_are_those_of_whole_games():
    agent = kerasrl.DQN("ALE/SpaceInvaders-v5", **TINY | {"learning_starts": 10**6})
    agent.fit(2_500, verbose=0)
    assert agent.replay.own.store.reward.max() == 1
    # One life lasts about 170 steps, and the cheapest invader is worth 5.
    assert agent.metrics()["mean_length"] > 280
    assert (
        agent.metrics()["mean_return"] > agent.replay.own.store.reward.sum() / agent.tally.finished
    )


def test_ram_reaches_a_dense_network():
    agent = kerasrl.DQN("ALE/Pong-v5", env_kwargs={"obs_type": "ram"}, **TINY)
    agent.fit(300, verbose=0)
    assert (agent.observation_space.shape, agent.settings.network) == ((128,), "dense")
    assert agent.updates


def test_an_option_that_would_change_the_score_is_refused():
    with pytest.raises(EnvError, match="set reward_clip"):
        kerasrl.DQN("ALE/Pong-v5", env_kwargs={"reward_clipping": True})


@pytest.mark.slow
def test_pongs_demonstrations_are_recorded_once_by_a_script_that_wins(monkeypatch, capsys):
    monkeypatch.setattr(pong, "GAMES", 1)
    demos = kerasrl.Demonstrations.load("pong")
    assert demos.returns[0] > 10
    assert demos.player.startswith("a script")
    assert kerasrl.Demonstrations.load("pong").steps == demos.steps
    assert capsys.readouterr().err.count("Recording") == 1
