import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import kerasrl
from kerasrl.checkpoint.tree import is_storable
from kerasrl.envs.geese import opponents
from kerasrl.envs.geese.rules import NO_FOOD, Games
from kerasrl.envs.geese.view import TURNS, View
from kerasrl.errors import EnvError, SettingsError
from tests.small import small, weights

ID = "kerasrl/HungryGeese-v0"
N, E, S, W = range(4)
LEFT, AHEAD, RIGHT = range(3)
NAMES = ["NORTH", "EAST", "SOUTH", "WEST"]


def position(geese, headings, food=(60, 61), step=5):
    """One game. A goose is its cells, head first; cell 11 is below cell 0."""
    games = Games(1)
    for seat, cells in enumerate(geese):
        if cells:
            games.bodies[0, seat, cells] = range(len(cells), 0, -1)
            games.heads[0, seat], games.lengths[0, seat] = cells[0], len(cells)
            games.scores[0, seat] = 100 * (step + 1) + len(cells) if step else 0
    games.headings[0, : len(headings)], games.food[0], games.steps[0] = headings, food, step
    return games


def cells_of(games):
    return [np.argsort(-body)[: np.count_nonzero(body)].tolist() for body in games.bodies[0]]


def move(games, directions):
    games.move(np.array([[*directions, N, N, N][:4]]), np.random.default_rng(0))
    return cells_of(games)[: len(directions)]


def env_at(games, **options):
    env = gym.make(ID, **options).unwrapped
    env.reset(seed=0)
    env.set_state(games.get_state())
    return env


def any_allowed(masks, generator):
    return (masks + generator.random(masks.shape)).argmax(axis=-1)


class Ahead:
    def __init__(self):
        self.calls = []

    def predict(self, observations, mask):
        self.calls.append((observations, mask))
        return np.full(len(observations), AHEAD)


# name: geese, headings, step, directions, the geese afterwards. Food is at 60 and 61.
CASES = {
    "wrapping": ([[0], [10], [76], [22]], [N, E, S, W], 5, [N, E, S, W], [[66], [0], [10], [32]]),
    "eating": ([[59, 58]], [E], 5, [E], [[60, 59, 58]]),
    "head on": ([[1, 0], [3]], [E, W], 5, [E, W], [[], []]),
    "single cells pass": ([[1], [2]], [E, W], 5, [E, W], [[2], [1]]),
    "hitting a body": ([[13], [3, 2, 1]], [N, E], 5, [N, E], [[], [4, 3, 2]]),
    "following a tail": ([[0], [2, 1]], [E, E], 5, [E, E], [[1], [3, 2]]),
    "a tail that stays": ([[57], [59, 58]], [E, E], 5, [E, E], [[], [60, 59, 58]]),
    "its own tail": ([[0, 1, 12, 11]], [W], 5, [S], [[11, 0, 1, 12]]),
    "its own body": ([[0, 1, 12, 11, 22]], [W], 39, [S], [[]]),
    "reversing": ([[1]], [E], 5, [W], [[]]),
    "the first step": ([[1]], [N], 0, [S], [[12]]),
    "a reverser is gone": ([[13], [3, 2, 1]], [N, E], 5, [N, W], [[2], []]),
    "hunger": ([[1, 0], [22], [59]], [E, E, E], 39, [E, E, E], [[2], [], [60]]),
    "the earlier seat eats": ([[59], [49]], [E, S], 39, [E, S], [[60], []]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_rule(case):
    geese, headings, step, directions, after = CASES[case]
    assert move(position(geese, headings, step=step), directions) == after


@pytest.mark.parametrize(("length", "food"), [(74, [75, 76]), (75, [NO_FOOD, 76])])
def test_new_food_takes_a_free_cell_if_there_is_one(length, food):
    games = position([list(range(length))[::-1]], [E], food=(length, 76))
    move(games, [E])
    assert games.food.tolist() == [food]


def test_ranks_go_by_survival_then_length_and_ties_share_the_worse():
    games = position([[1, 0], [3], [33], [44]], [E, W, E, E])
    move(games, [E, W, E, E])
    assert games.scores.tolist() == [[602, 601, 701, 701]]
    assert [games.ranks(seat)[0] for seat in range(4)] == [3, 4, 2, 2]


@pytest.mark.parametrize(
    ("geese", "step", "rank"),
    [
        ([[1, 0], [3]], 5, 1),
        ([[1], [3]], 5, 2),
        ([[1], [3], [33], [44]], 5, 4),
        ([[1, 0], [33]], 198, 1),
        ([[1], [33]], 198, 2),
    ],
)
def test_only_first_alone_is_a_win(geese, step, rank):
    env = env_at(position(geese, [E, W, E, E], step=step), opponents=Ahead(), reward="win")
    _, reward, terminated, truncated, info = env.step(AHEAD)
    assert (reward, terminated, truncated, info["rank"]) == (rank == 1, True, False, rank)


def test_a_shaped_return_is_the_prize_for_the_rank():
    envs, generator = gym.make_vec(ID, 64), np.random.default_rng(0)
    info, returns, seen = envs.reset(seed=0)[1], np.zeros(64), set()
    for _ in range(200):
        observations, rewards, over, _, info = envs.step(
            any_allowed(info["action_mask"], generator)
        )
        assert observations in envs.observation_space
        returns += rewards
        if over.any():
            seen |= set(zip(info["rank"][over], returns[over].round(6), strict=True))
            returns[over] = 0
    assert seen == {(1, 1), (2, 0), (3, -0.5), (4, -1)}


@pytest.mark.parametrize(
    ("geese", "step", "mask"),
    [
        ([[13], [3, 2, 1], [15, 14]], 5, [0, 1, 1]),
        ([[13, 12], [3, 2, 1]], 39, [1, 1, 1]),
        ([[59]], 39, [0, 1, 0]),
        ([[13], [2, 3, 14, 25, 24, 23]], 5, [1, 1, 1]),
    ],
    ids=["a body and a tail", "hunger clears a cell", "eat or starve", "no way out"],
)
def test_the_mask_rules_out_fatal_moves(geese, step, mask):
    assert View(position(geese, [E], step=step), [0]).masks().tolist() == [mask]


def test_the_view_turns_with_the_goose():
    north = position([[38, 49], [28, 29]], [N, W], food=(16, 40))
    south = position([[38, 27], [48, 47]], [S, E], food=(60, 36))
    east = position([[38, 37], [50, 61]], [E, N], food=(40, 60))
    north, south, east = (View(games, [0]).observations()[0] for games in (north, south, east))
    assert north.tolist() == south.tolist()
    assert north[:78].tolist() == east[:78].tolist()
    assert north[93:97].tolist() == east[93:97].tolist() == pytest.approx([0.4, 0, 0, 0.4])


def test_the_view_shows_a_dead_end():
    games = position([[24, 35], [12, 1, 2, 3, 14, 15, 16, 17, 18]], [N, S])
    cells, _, steps = View(games, [0]).observations()[0, 78:87].reshape(3, 3)
    assert (cells[AHEAD] * 77, steps[AHEAD] * 8) == pytest.approx((1, 1))
    assert cells[RIGHT] > 0.5


def test_gymnasiums_checker_passes():
    check_env(gym.make(ID, render_mode="ansi").unwrapped)


def test_rendering():
    env = env_at(position([[1, 0], [], [4]], [E], food=(2, 60)), render_mode="ansi")
    assert env.render().splitlines()[0] == "a A * . C . . . . . ."


@pytest.mark.parametrize("seed", range(3))
def test_the_vector_form_plays_as_the_single_one(seed):
    one, many = gym.make(ID), gym.make_vec(ID, 1)
    (observation, info), (observations, _) = one.reset(seed=seed), many.reset(seed=seed)
    generator, is_over = np.random.default_rng(seed), False
    while not is_over:
        assert observations.tolist() == [observation.tolist()]
        action = any_allowed(info["action_mask"], generator)
        observation, reward, is_over, _, info = one.step(action)
        observations, rewards, are_over, _, infos = many.step([action])
        assert (rewards[0], are_over[0]) == (reward, is_over)
    assert infos["rank"][0] == info["rank"]


def test_games_in_a_batch_keep_apart():
    envs, generator, one = gym.make_vec(ID, 8), np.random.default_rng(0), Games(1)
    info = envs.reset(seed=0)[1]
    for _ in range(45):
        observations, *_, info = envs.step(any_allowed(info["action_mask"], generator))
        for game, observation in enumerate(observations):
            one.set_state({name: array[game] for name, array in envs.get_state().items()})
            assert View(one, [0]).observations()[0] == pytest.approx(observation)


def test_a_state_carries_a_game_on():
    def play(envs):
        return [[part.tolist() for part in envs.step(np.ones(8, int))[:3]] for _ in range(30)]

    first, second = (gym.make_vec(ID, 8, opponents=["greedy", "random", Ahead()]) for _ in "12")
    first.reset(seed=0)
    play(first)
    state = first.get_state()
    second.np_random.bit_generator.state = first.np_random.bit_generator.state
    expected = play(first)
    second.set_state(state)
    assert is_storable(state)
    assert play(second) == expected


@pytest.mark.usefixtures("without_xla")
def test_a_run_resumes_exactly():
    unbroken, stopped = small(ID), small(ID)
    unbroken.fit(400, verbose=0)
    stopped.fit(240, verbose=0)
    stopped.close()
    stopped.fit(160, verbose=0)
    assert weights(stopped) == weights(unbroken)


@pytest.mark.parametrize(
    ("geese", "food", "direction"),
    [
        ([[50], [23]], (32, 31), E),
        ([[50], [12]], (24, 76), E),
        ([[14], [12]], (24, 76), S),
        ([[25, 14, 13], [12]], (16, 76), S),
    ],
    ids=["not round the edge", "ties go in order", "not beside a head", "not onto a tail"],
)
def test_the_greedy_goose(geese, food, direction):
    games = position(geese, [N, S], food)
    assert opponents.greedy(games, [1], np.random.default_rng(0)) == direction


def test_the_random_goose_picks_among_allowed_moves():
    games, generator = position([[3, 2, 1], [13]], [E, E]), np.random.default_rng(0)
    assert {opponents.random(games, [1], generator).item() for _ in range(30)} == {E, S}


def test_an_agent_sees_from_its_own_seats_in_one_batch():
    agent, games = Ahead(), Games(5)
    envs = gym.make_vec(ID, 5, opponents=[agent, "greedy", agent])
    envs.reset(seed=0)
    state = envs.get_state()
    envs.step(np.ones(5, int))
    ((observations, masks),) = agent.calls
    assert masks.shape == (10, 3)
    games.set_state({k: np.roll(v, 1, 1) if v.shape[1:2] == (4,) else v for k, v in state.items()})
    assert observations[1::2].tolist() == View(games, [0]).observations().tolist()
    assert not envs.get_state()["headings"][:, [1, 3]].any()


def test_a_saved_agent_is_an_opponent():
    small(ID).save("goose.h5")
    agent = small(ID, env_kwargs={"opponents": kerasrl.load("goose.h5"), "reward": "win"})
    assert set(agent.evaluate(4).returns) <= {0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponents": "gredy"}, "Did you mean 'greedy'"),
        ({"opponents": "best.h5"}, "kerasrl.load"),
        ({"opponents": ["greedy", None, "random"]}, "not None"),
        ({"opponents": ["greedy"]}, "three seats"),
        ({"reward": "score"}, "'shaped' or 'win'"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(SettingsError, match=message):
        gym.make(ID, **options)


def test_an_agent_from_another_environment_is_refused():
    with pytest.raises(SettingsError, match="another environment"):
        gym.make_vec(ID, 2, opponents=small("CartPole-v1"))


def test_bad_actions_are_explained():
    agent = Ahead()
    env = env_at(position([[1], [33]], [E, E]), opponents=agent)
    for action in (3, -1, 1.0):
        with pytest.raises(EnvError, match="0 .left."):
            env.step(action)
    agent.predict = lambda observations, mask: mask
    with pytest.raises(EnvError, match="predict gave actions of shape"):
        env.step(AHEAD)


def test_playing_needs_no_tensorflow(python):
    code = f"import sys, gymnasium, kerasrl; gymnasium.make({ID!r}).reset(); print(*sys.modules)"
    assert "tensorflow" not in python(code).split()


class Trapped:
    """In place of chance, so that a greedy goose with no move can be told from the rest."""

    name = None

    def integers(self, high, size):
        return np.full(size, -1)


@pytest.mark.parametrize("seed", range(12))
def test_rules_and_greedy_choices_are_kaggles(seed, monkeypatch):
    """Kaggle deals and places the food. Geese are greedy, careful or now and then reckless."""
    kaggle = pytest.importorskip("kaggle_environments")
    theirs = pytest.importorskip("kaggle_environments.envs.hungry_geese.hungry_geese")
    monkeypatch.setattr(theirs, "choice", lambda actions: Trapped)
    random.seed(seed)
    generator, env = np.random.default_rng(seed), kaggle.make("hungry_geese")
    board = env.reset(4)[0].observation
    games = position(board.geese, [N], board.food, step=0)
    judge = theirs.GreedyAgent(theirs.Configuration(env.configuration))
    greed, recklessness = [(1, 0), (0.3, 0), (0.8, 0.03)][seed % 3]
    while not env.done:
        assert not games.have_ended()
        greedy = opponents.greedy(games, [0, 1, 2, 3], Trapped())[0]
        for seat in np.flatnonzero(games.lengths[0]):
            heading = theirs.Action[NAMES[games.headings[0, seat]]]
            judge.last_action = heading if games.steps[0] else None
            choice = judge(theirs.Observation({**board, "index": seat}))
            assert choice == [*NAMES, None][greedy[seat]]

        view = View(games, range(4))
        room = view.observations()[:, 78:81] + view.observations()[:, 81:84]
        careful = TURNS[games.headings[0], (view.masks() + room).argmax(axis=1)]
        directions = np.where((greedy >= 0) & (generator.random(4) < greed), greedy, careful)
        is_reckless = generator.random(4) < recklessness
        directions[is_reckless] = generator.integers(4, size=is_reckless.sum())

        food, states = set(board.food), env.step([NAMES[d] for d in directions])
        board = states[0].observation
        assert move(games, directions) == board.geese
        assert games.scores[0].tolist() == [state.reward for state in states]
        assert food - set(games.heads[0]) <= set(games.food[0]) & set(board.food)
        games.food[0] = board.food
    assert games.have_ended()
