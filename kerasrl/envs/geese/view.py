"""What a goose sees: the game from its own head, turned so that it faces ahead."""

from collections.abc import Sequence

import numpy as np

from kerasrl.envs.geese.rules import (
    CELLS,
    COLUMN,
    COLUMNS,
    COMPASS,
    FOODS,
    GEESE,
    HUNGER_INTERVAL,
    LAST_STEP,
    NEIGHBOURS,
    ROW,
    ROWS,
    Games,
    shifted,
)

TURNS: np.ndarray = (np.arange(4)[:, None] + [-1, 0, 1]) % 4  # [heading, action]: the direction
_RADIUS = 3
_HORIZON = 8  # steps of looking ahead
_SPAN = range(-_RADIUS, _RADIUS + 1)
_NEARBY = np.array([(a, r) for a in _SPAN[::-1] for r in _SPAN if 0 < abs(a) + abs(r) <= _RADIUS])
OBSERVATION_SIZE = 3 * len(_NEARBY) + 3 * (5 + FOODS) + 5 * FOODS + 8

_AXES = np.stack([COMPASS, np.roll(COMPASS, -1, axis=0)], axis=1)  # [heading, (ahead, right), 2]
_WINDOWS = shifted(_NEARBY @ _AXES).transpose(0, 2, 1).copy()  # [heading, head, nearby]
_DOWN = (ROW - ROW[:, None] + ROWS // 2) % ROWS - ROWS // 2
_ACROSS = (COLUMN - COLUMN[:, None] + COLUMNS // 2) % COLUMNS - COLUMNS // 2
_OFFSETS = np.einsum("hax,xft->hfta", _AXES, [_DOWN, _ACROSS])  # [heading, from, to, axis]
_DISTANCES = abs(_DOWN) + abs(_ACROSS)
_FARTHEST = _DISTANCES.max()
_RIVALS = (np.arange(GEESE)[:, None] + np.arange(1, GEESE)) % GEESE
# Four searches share a byte: one from each of the goose's moves, and one from all its rivals.
_BITS = np.array([1, 2, 4, 8], np.uint8)


class View:
    """Has a row for each game and each of `seats`, in that order."""

    def __init__(self, games: Games, seats: Sequence[int]) -> None:
        game, seat = np.repeat(np.arange(games.n), len(seats)), np.tile(seats, games.n)
        self._games, self._game, self._rows = games, game, np.arange(len(game))[:, None]
        self._rivals = game[:, None], _RIVALS[seat]
        self._head, self._heading = games.heads[game, seat], games.headings[game, seat]
        self._length, self._steps = games.lengths[game, seat], games.steps[game]
        self._targets = NEIGHBOURS[self._head[:, None], TURNS[self._heading]]

        # In how many steps each cell can be entered. Hunger comes too late to save a goose from
        # its own body.
        hunger_strikes = (self._steps[:, None] + 1) % HUNGER_INTERVAL == 0
        others = games.bodies.max(axis=1)[game] - hunger_strikes
        self._clears = np.maximum(games.bodies[game, seat], others)
        is_food = (self._targets[:, :, None] == games.food[game, None]).any(axis=2)
        starves = hunger_strikes & (self._length[:, None] == 1) & ~is_food
        self._is_safe = (self._clears[self._rows, self._targets] <= 1) & ~starves

    def masks(self) -> np.ndarray:
        return (self._is_safe | ~self._is_safe.any(axis=1, keepdims=True)).astype(np.int8)

    def observations(self) -> np.ndarray:
        """docs/hungry-geese.md lists the entries."""
        food = self._games.food[self._game]
        is_swapped = np.diff(_DISTANCES[self._head[:, None], food]) < 0
        food = np.where(is_swapped, food[:, ::-1], food)
        heads, threats = self._rival_heads_and_threats()
        window = self._rows, _WINDOWS[self._heading, self._head]
        clears = np.minimum(self._clears[window], _HORIZON)
        reached = self._search(threats)
        closeness = _count(reached[:, food.T, self._rows.T]) / _HORIZON
        parts = [
            (clears > 0) * 0.5 + clears * (0.5 / _HORIZON),
            heads[window],
            threats[window],
            self._is_safe,
            threats[self._rows, self._targets],
            *_space(reached),
            closeness[:3, 0].T,
            closeness[:3, 1].T,
            *self._food(food),
            closeness[3].T,
            *self._standing(),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32).clip(-1, 1)

    def _rival_heads_and_threats(self) -> tuple[np.ndarray, np.ndarray]:
        """Two [row, cell] maps: where rivals' heads are, and where they can be next."""
        cells, is_alive = self._games.heads[self._rivals], self._games.lengths[self._rivals] > 0
        may_go = self._games.may_go()[self._rivals] & is_alive[:, :, None]
        heads, threats = np.zeros((2, len(cells), CELLS + 1), bool)  # the spare takes the rest
        heads[self._rows, np.where(is_alive, cells, CELLS)] = True
        threats[self._rows[:, None], np.where(may_go, NEIGHBOURS[cells], CELLS)] = True
        return heads[:, :CELLS], threats[:, :CELLS] & (self._clears <= 1)

    def _search(self, threats: np.ndarray) -> np.ndarray:
        """Breadth first, through cells that clear in time. Returns [steps, cell, row] of bits."""
        steps = np.arange(1, _HORIZON + 1, dtype=np.int8)[:, None, None]
        is_open = self._clears.T.copy() <= steps
        is_open[:, self._head, self._rows[:, 0]] = False
        frontier = threats.T.copy() * _BITS[3]
        frontier[self._targets, self._rows] |= self._is_safe * _BITS[:3]
        reached = np.empty(is_open.shape, np.uint8)
        reached[0] = frontier
        for step in range(1, _HORIZON):
            spread = np.bitwise_or.reduce(frontier.take(NEIGHBOURS.T, axis=0))
            frontier = spread * is_open[step] & ~reached[step - 1]
            reached[step] = reached[step - 1] | frontier
        return reached

    def _food(self, food: np.ndarray) -> list[np.ndarray]:
        head = self._head[:, None]
        offsets = _OFFSETS[self._heading[:, None], head, food]
        distances = _DISTANCES[head, food]
        theirs = _DISTANCES[self._games.heads[self._rivals][:, :, None], food[:, None]]
        is_alive = self._games.lengths[self._rivals][:, :, None] > 0
        lead = np.where(is_alive, theirs, _FARTHEST).min(axis=1) - distances
        return [offsets.reshape(len(food), -1) / (COLUMNS // 2), distances / _FARTHEST, lead / 3]

    def _standing(self) -> list[np.ndarray]:
        theirs = np.sort(self._games.lengths[self._rivals], axis=1)[:, ::-1]
        length, steps = self._length[:, None], self._steps[:, None]
        return [
            length / (length + 5),
            np.where(theirs > 0, np.tanh((length - theirs) / 4), 1),
            (theirs > 0).sum(axis=1, keepdims=True) / (GEESE - 1),
            steps / LAST_STEP,
            steps % HUNGER_INTERVAL / (HUNGER_INTERVAL - 1),
            self._heading[:, None] % 2,
        ]


def _space(reached: np.ndarray) -> list[np.ndarray]:
    """For each move: the cells it leads to, those it reaches first, and how long it can go on."""
    before_rivals = np.bitwise_or.reduce(reached * (reached < _BITS[3]))
    found = reached.copy()
    found[1:] ^= reached[:-1]
    return [
        _count(reached[-1])[:3].T / CELLS,
        _count(before_rivals)[:3].T / (CELLS / 2),
        _count(np.bitwise_or.reduce(found, axis=1))[:3].T / _HORIZON,
    ]


def _count(bits: np.ndarray) -> np.ndarray:
    """How often each search's bit is set. bits: [count, ...]. Returns [search, ...]."""
    return (np.bitwise_and.outer(_BITS, bits) > 0).sum(axis=1, dtype=np.uint8)
