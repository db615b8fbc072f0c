"""The three geese that the agent plays against."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kerasrl.envs.geese.rules import CELLS, COLUMN, GEESE, NEIGHBOURS, ROW, Games
from kerasrl.envs.geese.view import OBSERVATION_SIZE, TURNS, View
from kerasrl.errors import EnvError, SettingsError, did_you_mean

# Given games and seats, returns the directions: [game, seat].
type Player = Callable[[Games, list[int], np.random.Generator], np.ndarray]

# Kaggle's greedy goose doesn't know that the way to food may wrap around.
_UNWRAPPED_DISTANCES = abs(ROW - ROW[:, None]) + abs(COLUMN - COLUMN[:, None])
_ARE_NEIGHBOURS = (NEIGHBOURS[:, :, None] == np.arange(CELLS)).any(axis=1)
_IS_RIVAL = ~np.eye(GEESE, dtype=bool)


def greedy(games: Games, seats: list[int], generator: np.random.Generator) -> np.ndarray:
    """Kaggle's GreedyAgent: toward food, but not onto a goose or beside a rival's head.

    Ties go to the first direction. With no such move it goes any way at all, even backwards.
    """
    targets = NEIGHBOURS[games.heads[:, seats]]
    is_taken = games.bodies.max(axis=1)[np.arange(games.n)[:, None, None], targets] > 0
    is_rival = (games.lengths > 0)[:, None] & _IS_RIVAL[seats]
    is_beside = _ARE_NEIGHBOURS[targets[..., None], games.heads[:, None, None]]
    is_contested = (is_beside & is_rival[:, :, None]).any(axis=3)
    is_allowed = games.may_go()[:, seats] & ~is_taken & ~is_contested
    distances = _UNWRAPPED_DISTANCES[targets, games.food.T[:, :, None, None]].min(axis=0)
    best = np.where(is_allowed, distances, CELLS).argmin(axis=2)
    return np.where(is_allowed.any(axis=2), best, generator.integers(4, size=best.shape))


def random(games: Games, seats: list[int], generator: np.random.Generator) -> np.ndarray:
    """Any move that the mask allows."""
    masks = View(games, seats).masks()
    return _directions(games, seats, (masks + generator.random(masks.shape)).argmax(axis=1))


def _ask(agent: Any, games: Games, seats: list[int], _: np.random.Generator) -> np.ndarray:
    """Dead geese are asked too, so that a compiled network always gets a batch of one size."""
    view = View(games, seats)
    actions = agent.predict(view.observations(), mask=view.masks())
    n = games.n * len(seats)
    return _directions(games, seats, checked_actions(actions, n, "An opponent's predict gave"))


def _directions(games: Games, seats: list[int], actions: np.ndarray) -> np.ndarray:
    return TURNS[games.headings[:, seats], actions.reshape(games.n, -1)]


def checked_actions(actions: Any, n: int, source: str) -> np.ndarray:
    array = np.asarray(actions)
    if array.shape != (n,):
        raise EnvError(f"{source} actions of shape {array.shape}, but ({n},) is needed.")
    if array.dtype.kind not in "iu" or not set(array.tolist()) <= {0, 1, 2}:
        raise EnvError(f"{source} {array}, but the actions are 0 (left), 1 (ahead), 2 (right).")
    return array


class Opponents:
    """Seats 1 to 3. One that fills several seats plays them in one call."""

    def __init__(self, opponents: Any) -> None:
        if not isinstance(opponents, list | tuple):
            opponents = [opponents] * (GEESE - 1)
        if len(opponents) != GEESE - 1:
            raise SettingsError(
                f"opponents lists {len(opponents)}, but there are three seats to fill. "
                "Give three, or one without a list."
            )
        self._players: dict[Any, tuple[Player, list[int]]] = {}
        for seat, opponent in enumerate(opponents, start=1):
            key = opponent if isinstance(opponent, str) else id(opponent)
            self._players.setdefault(key, (_player(opponent), []))[1].append(seat)

    def choose(self, games: Games, generator: np.random.Generator) -> np.ndarray:
        """Returns the directions, [game, goose], with seat 0's still to be filled in."""
        directions = np.zeros_like(games.headings)
        for player, seats in self._players.values():
            directions[:, seats] = player(games, seats, generator)
        return directions


def _player(opponent: Any) -> Player:
    named = {"greedy": greedy, "random": random}
    if isinstance(opponent, str) and opponent in named:
        return named[opponent]
    if isinstance(opponent, type) or not callable(getattr(opponent, "predict", None)):
        advice = did_you_mean(opponent, named) if isinstance(opponent, str) else ""
        raise SettingsError(
            "An opponent is 'greedy', 'random' or an agent with a predict method, such as "
            f"kerasrl.load(path), not {opponent!r}.{advice}"
        )
    space = getattr(opponent, "observation_space", None)
    if space is not None and space.shape != (OBSERVATION_SIZE,):
        raise SettingsError(
            f"An opponent takes observations of shape {space.shape}, but Hungry Geese gives "
            f"({OBSERVATION_SIZE},). Was it trained on another environment?"
        )
    return partial(_ask, opponent)
