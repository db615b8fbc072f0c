"""The game of 2048 (Cirulli, 2014), alone and as a vector environment.

A board holds exponents: 0 is empty, and k is the tile 2**k. Actions are left, down, right and up.
The reward is the value of the tiles that a move makes. A move that changes nothing is masked in
`info["action_mask"]`; if it is sent anyway, nothing happens.
"""

from functools import cache
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

_EXPONENTS = 18  # no board can hold more than 2**17
_CHANCE_OF_A_FOUR = 0.1
# [action, line, place]: the cells of each line, starting at the side that tiles slide toward.
_LINES = np.stack([np.rot90(np.arange(16).reshape(4, 4), -turns) for turns in range(4)])
_PLACE_VALUES = _EXPONENTS ** np.arange(3, -1, -1)


@cache
def _slides() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every line, by its number: where its tiles end, the points, and whether any moved."""

    def packed(lines: np.ndarray) -> np.ndarray:
        return np.take_along_axis(lines, np.argsort(lines == 0, axis=1, kind="stable"), axis=1)

    before = np.indices([_EXPONENTS] * 4, np.int8).reshape(4, -1).T
    lines, points = packed(before), np.zeros(len(before))
    for place in range(3):
        merges = (lines[:, place] > 0) & (lines[:, place] == lines[:, place + 1])
        lines[merges, place] += 1
        lines[merges, place + 1] = 0
        points += merges * 2.0 ** lines[:, place]
    lines = packed(lines)
    return lines, points, (lines != before).any(axis=1)


class _Boards:
    """The rules, for any number of boards at once."""

    def __init__(self, n: int) -> None:
        self._all = np.arange(n)
        self.set_state(np.zeros((n, 16), np.int8))

    def deal(self, which: np.ndarray, generator: np.random.Generator) -> None:
        self._cells[which] = 0
        self._add_tiles(which, generator)
        self._add_tiles(which, generator)

    def move(self, actions: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Returns the points."""
        slid, points, _ = _slides()
        numbers, moved = self._numbers[self._all, actions], self.masks[self._all, actions]
        self._cells[self._all[:, None, None], _LINES[actions]] = slid[numbers]
        self._add_tiles(moved.nonzero()[0], generator)
        return points[numbers].sum(axis=1)

    def look(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return self._cells.reshape(-1, 4, 4).copy(), {"action_mask": self.masks.astype(np.int8)}

    def _add_tiles(self, which: np.ndarray, generator: np.random.Generator) -> None:
        draws = generator.random((len(which), 17))
        cells = ((self._cells[which] == 0) + draws[:, :16]).argmax(axis=1)
        self._cells[which, cells] = 1 + (draws[:, 16] < _CHANCE_OF_A_FOUR)
        self._survey()

    def _survey(self) -> None:
        self._numbers = self._cells[:, _LINES] @ _PLACE_VALUES
        self.masks = _slides()[2][self._numbers].any(axis=2)

    def get_state(self) -> np.ndarray:
        return self._cells.copy()

    def set_state(self, cells: np.ndarray) -> None:
        self._cells = np.array(cells, np.int8).reshape(len(self._all), 16)
        self._survey()


class _Resumable:
    _boards: _Boards

    def get_state(self) -> np.ndarray:
        return self._boards.get_state()

    def set_state(self, boards: np.ndarray) -> None:
        self._boards.set_state(boards)


class Game2048(_Resumable, gym.Env[np.ndarray, int]):
    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 8}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None) -> None:
        self.observation_space = spaces.MultiDiscrete(np.full((4, 4), _EXPONENTS), np.int8)
        self.action_space: Any = spaces.Discrete(4)
        self.render_mode = render_mode
        self._boards = _Boards(1)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._boards.deal(np.array([0]), self.np_random)
        return self._look()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, Any]:
        points = self._boards.move(_checked([action]), self.np_random)
        board, info = self._look()
        return board, float(points[0]), not info["action_mask"].any(), False, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        rows = self._look()[0].tolist()
        return "\n".join("".join(f"{2**k if k else '.':>7}" for k in row) for row in rows)

    def _look(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        boards, info = self._boards.look()
        return boards[0], {"action_mask": info["action_mask"][0]}


class VectorGame2048(_Resumable, VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """A finished game is dealt anew by the next step."""

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, num_envs: int = 1) -> None:
        one, self.num_envs = Game2048(), num_envs
        self.single_observation_space = one.observation_space
        self.single_action_space = one.action_space
        self.observation_space = batch_space(one.observation_space, num_envs)
        self.action_space = batch_space(one.action_space, num_envs)
        self._boards = _Boards(num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._boards.deal(np.arange(self.num_envs), self.np_random)
        return self._boards.look()

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        finished = np.flatnonzero(~self._boards.masks.any(axis=1))
        points = self._boards.move(_checked(actions), self.np_random)
        if len(finished):
            self._boards.deal(finished, self.np_random)
        boards, info = self._boards.look()
        is_over = ~self._boards.masks.any(axis=1)
        return boards, points, is_over, np.zeros_like(is_over), info


def _checked(actions: Any) -> np.ndarray:
    array = np.asarray(actions)
    if array.dtype.kind not in "iu" or not set(array.tolist()) <= {0, 1, 2, 3}:
        raise ValueError(
            f"2048's actions are 0 (left), 1 (down), 2 (right), 3 (up), not {actions}."
        )
    return array
