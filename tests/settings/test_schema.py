import numpy as np
import pytest

from kerasrl.errors import SettingsError
from kerasrl.settings.dqn import DQNSettings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"learning_rat": 1}, "Did you mean 'learning_rate'"),
        ({"n_steps": 3}, "Use n_step"),
        ({"policy_kwargs": {}}, "Use hidden="),
        ({"exploration_fraction": 0.1}, "Use exploration_steps"),
        ({"gamma": 1.5}, "gamma=1.5 can't be used: it should be less than or equal to 1"),
        ({"learning_rate": float("nan")}, "learning_rate=nan"),
        ({"learning_rate": "0,001"}, "written like 0.001"),
        ({"batch_size": 2.5}, "batch_size=2.5"),
        ({"batch_size": True}, "should be a number"),
        ({"hidden": (64, 0)}, "hidden=.64, 0."),
        ({"exploration_schedule": "cosine"}, "'linear' or 'exponential'"),
        ({"buffer_size": 10, "n_envs": 8}, "too small for n_envs=8"),
        ({"stop_at": 5, "eval_freq": 0}, "stop_at needs periodic evaluation"),
    ],
)
def test_a_wrong_setting_is_named(values, message):
    with pytest.raises(SettingsError, match=message):
        DQNSettings.parse(values)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("learning_rate", "1e-3", 0.001),
        ("buffer_size", "1e5", 100_000),
        ("buffer_size", 1e5, 100_000),
        ("seed", np.int64(3), 3),
        ("hidden", "(64, 32)", (64, 32)),
        ("hidden", 64, (64,)),
        ("env_kwargs", {"size": np.int64(4)}, {"size": 4}),
    ],
)
def test_values_are_taken_as_people_type_them(name, typed, meant):
    assert repr(getattr(DQNSettings.parse({name: typed}), name)) == repr(meant)


def test_either_target_setting_alone_gives_a_hard_copy():
    assert DQNSettings.parse({"target_update_interval": 500}).tau == 1
    assert DQNSettings.parse({"tau": 1}).target_update_interval == 1_000
