import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from tests.small import small, weights

ID = "kerasrl/2048-v0"


def naive_move(board, action):
    """Turns the board so that the move is to the left, and slides each row by hand."""
    rows, points = [], 0
    for row in np.rot90(board, -action).tolist():
        tiles, slid = [tile for tile in row if tile], []
        while tiles:
            slid.append(tiles.pop(0))
            if tiles and tiles[0] == slid[-1]:
                slid[-1] = tiles.pop(0) + 1
                points += 2 ** slid[-1]
        rows.append(slid + [0] * (4 - len(slid)))
    return np.rot90(np.array(rows), action), points


def test_gymnasiums_checker_passes():
    env = gym.make(ID, render_mode="ansi").unwrapped
    check_env(env)
    env.set_state(np.arange(16))
    assert env.render().split()[:3] == [".", "2", "4"]


@pytest.mark.parametrize(("action", "corner"), [(0, (1, 0)), (1, (3, 1)), (2, (1, 3)), (3, (0, 1))])
def test_actions_are_left_down_right_and_up(action, corner):
    env, board = gym.make(ID).unwrapped, np.zeros((4, 4))
    board[1, 1] = 9
    env.set_state(board)
    assert env.step(action)[0][corner] == 9


@given(st.lists(st.integers(0, 4), min_size=16, max_size=16).filter(any), st.integers(0, 3))
def test_a_move_is_the_naive_one_and_one_new_tile(cells, action):
    env, board = gym.make(ID).unwrapped, np.reshape(cells, (4, 4))
    env.reset(seed=0)
    env.set_state(board)
    after, reward, terminated, _, info = env.step(action)
    slid, points = naive_move(board, action)
    new = after != slid
    assert reward == points
    assert new.sum() == (slid != board).any()
    assert set(after[new]) <= {1, 2}
    assert not slid[new].any()
    legal = [(naive_move(after, a)[0] != after).any() for a in range(4)]
    assert info["action_mask"].tolist() == legal
    assert terminated == (not any(legal))


def test_random_play_scores_about_1100_in_the_vector_form():
    envs, random = gym.make_vec(ID, 200), np.random.default_rng(0)
    info, total, is_playing = envs.reset(seed=0)[1], 0, np.ones(200, bool)
    while is_playing.any():
        actions = (info["action_mask"] + random.random((200, 4))).argmax(1)
        _, rewards, terminated, _, info = envs.step(actions)
        total += rewards @ is_playing
        is_playing &= ~terminated
    assert total / 200 == pytest.approx(1_100, abs=120)


@pytest.mark.usefixtures("without_xla")
def test_a_run_resumes_exactly():
    unbroken, stopped = small(ID), small(ID)
    unbroken.fit(1_000, verbose=0)
    stopped.fit(600, verbose=0)
    stopped.close()
    stopped.fit(400, verbose=0)
    assert weights(stopped) == weights(unbroken)
