"""The rules of Hungry Geese, for any number of games at once.

Cells are numbered row by row, and the board wraps around. Directions are north, east, south, west.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

ROWS, COLUMNS = 7, 11
CELLS = ROWS * COLUMNS
GEESE, FOODS = 4, 2
HUNGER_INTERVAL = 40
LAST_STEP = 199  # Kaggle's 200 steps count the deal
NO_FOOD = -1  # lasts beyond a step only on a full board

ROW, COLUMN = np.divmod(np.arange(CELLS), COLUMNS)
COMPASS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # [direction, (down, across)]
_SEATS = np.arange(GEESE)
_EARLIER = np.tri(GEESE, k=-1, dtype=bool)
_FIELDS = ("bodies", "heads", "headings", "lengths", "food", "steps", "scores")


def shifted(offsets: np.ndarray) -> np.ndarray:
    """Where each offset leads from each cell. offsets: [..., 2]. Returns [..., cell]."""
    down, across = offsets[..., :1], offsets[..., 1:]
    return (ROW + down) % ROWS * COLUMNS + (COLUMN + across) % COLUMNS


NEIGHBOURS = shifted(COMPASS).T  # [cell, direction]


class Games:
    """`bodies` numbers each goose's cells from 1 at the tail, so a number says when it clears."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.bodies = np.zeros((n, GEESE, CELLS), np.int8)
        self.heads = np.zeros((n, GEESE), np.int64)
        self.headings = np.zeros((n, GEESE), np.int64)
        self.lengths = np.zeros((n, GEESE), np.int64)  # 0 once dead
        self.food = np.zeros((n, FOODS), np.int64)
        self.steps = np.zeros(n, np.int64)
        self.scores = np.zeros((n, GEESE), np.int64)
        self._all = np.arange(n)[:, None]

    def deal(self, which: np.ndarray, generator: np.random.Generator) -> None:
        cells = generator.random((len(which), CELLS)).argsort(axis=1)
        self.heads[which], self.food[which] = cells[:, :GEESE], cells[:, GEESE : GEESE + FOODS]
        self.bodies[which] = self.headings[which] = self.steps[which] = self.scores[which] = 0
        self.bodies[which[:, None], _SEATS, self.heads[which]] = self.lengths[which] = 1

    def move(self, directions: np.ndarray, generator: np.random.Generator) -> None:
        """directions: [game, goose].

        A goose that reverses, bites itself or starves is gone before the others can hit it.
        """
        alive = (self.lengths > 0) & self.may_go()[self._all, _SEATS, directions]
        self.heads, self.headings = NEIGHBOURS[self.heads, directions], directions.copy()
        self.steps += 1
        at_heads = self._all, _SEATS, self.heads
        alive &= self.bodies[at_heads] <= 1

        # Of geese that reach the same food, only the one in the earliest seat eats.
        bites = (self.heads[:, :, None] == self.food[:, None]) & alive[:, :, None]
        eats = (bites & ~(_EARLIER @ bites)).any(axis=2)
        self.food[bites.any(axis=1)] = NO_FOOD

        lost = (self.steps[:, None] % HUNGER_INTERVAL == 0).astype(np.int8) + ~eats
        self.lengths = (self.lengths + 1 - lost) * alive
        self.bodies -= lost[:, :, None]
        self.bodies[at_heads] = self.lengths
        self.bodies *= (self.bodies > 0) & alive[:, :, None]

        crowds = (self.bodies > 0).sum(axis=1, dtype=np.int8)
        self.lengths *= crowds[self._all, self.heads] == 1
        alive = self.lengths > 0
        self.bodies[~alive] = 0
        self.scores = np.where(alive, 100 * (self.steps[:, None] + 1) + self.lengths, self.scores)
        self._add_food(generator)

    def may_go(self) -> np.ndarray:
        """[game, goose, direction]: all but backwards, though the first step may go any way."""
        return (self.headings[:, :, None] != [2, 3, 0, 1]) | (self.steps == 0)[:, None, None]

    def have_ended(self) -> np.ndarray:
        return ((self.lengths > 0).sum(axis=1) <= 1) | (self.steps >= LAST_STEP)

    def ranks(self, seat: int) -> np.ndarray:
        """Geese that tie share the worse place, so 1 means first alone."""
        return (self.scores >= self.scores[:, seat, None]).sum(axis=1)

    def _add_food(self, generator: np.random.Generator) -> None:
        for food in self.food.T:
            which = np.flatnonzero(food == NO_FOOD)
            if len(which):
                is_free = ~self.bodies[which].any(axis=1)
                is_free &= (self.food[which, :, None] != np.arange(CELLS)).all(axis=1)
                cells = (is_free + generator.random(is_free.shape)).argmax(axis=1)
                food[which] = np.where(is_free.any(axis=1), cells, NO_FOOD)

    def get_state(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name).copy() for name in _FIELDS}

    def set_state(self, state: Mapping[str, Any]) -> None:
        for name in _FIELDS:
            current = getattr(self, name)
            setattr(self, name, np.array(state[name], current.dtype).reshape(current.shape))
