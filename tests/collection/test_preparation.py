import numpy as np
import pytest
from gymnasium import spaces

from kerasrl.collection.pictures import spatial_axes
from kerasrl.collection.preparation import prepare
from kerasrl.settings.dqn import DQNSettings

SCREEN = spaces.Box(0, 255, (96, 96, 3), np.uint8)


@pytest.mark.parametrize(
    ("space", "network"),
    [
        (spaces.Box(0, 1, (8,)), "dense"),
        (spaces.Box(-np.inf, np.inf, (50, 40)), "dense"),
        (spaces.Box(0, 2, (3, 3), np.int8), "dense"),
        (spaces.Box(0, 2, (6, 7), np.int8), "cnn"),
        (spaces.Box(0, 1, (64, 64)), "cnn"),
        (spaces.Dict(view=SCREEN, speed=spaces.Box(0, 1, (2,))), "cnn"),
    ],
)
def test_the_network_follows_from_the_observations(space, network):
    assert prepare(DQNSettings, None, {}, space)[0].network == network


@pytest.mark.parametrize(
    ("space", "given", "n_step"),
    [
        (spaces.Discrete(16), {}, 1),
        (spaces.Tuple([spaces.Discrete(32), spaces.Discrete(2)]), {"single_env": True}, 1),
        (spaces.Discrete(16), {"exploration": "noisy_net"}, 4),
        (spaces.Box(0, 1, (2,)), {}, 4),
        (spaces.Box(0, 1, (2,)), {"n_envs": 4}, 6),
    ],
)
def test_random_moves_among_numbered_states_stay_out_of_returns(space, given, n_step):
    assert prepare(DQNSettings, None, given, space)[0].n_step == n_step


def test_a_screens_defaults_fit_a_laptop_and_yield_to_the_users():
    settings, _ = prepare(DQNSettings, None, {"batch_size": 7}, SCREEN)
    assert (settings.buffer_size, settings.hidden, settings.batch_size) == (72_000, (512,), 7)


@pytest.mark.parametrize(
    ("shape", "sides"),
    [((60, 80, 3), (60, 80)), ((3, 60, 80), (60, 80)), ((8, 8, 12), (8, 8)), ((12, 8, 8), (8, 8))],
)
def test_channels_are_found_at_either_end(shape, sides):
    assert tuple(shape[axis] for axis in spatial_axes(shape)) == sides
    assert spatial_axes((4, *shape)) == spatial_axes(shape)
