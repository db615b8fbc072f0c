"""Hungry Geese from seat 0, alone and as a vector environment.

Actions are left, ahead and right. An episode ends when the goose dies or the game ends.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kerasrl.envs.geese.opponents import Opponents, checked_actions
from kerasrl.envs.geese.rules import CELLS, COLUMNS, NO_FOOD, Games
from kerasrl.envs.geese.view import OBSERVATION_SIZE, TURNS, View
from kerasrl.errors import SettingsError

_PRIZES = np.array([1.0, 0.0, -0.5, -1.0])  # by rank
_FOR_A_RIVAL, _FOR_GROWING, _GROWTH_PAID = 0.25, 0.05, 5


def _win(games: Games, is_over: np.ndarray) -> np.ndarray:
    return (is_over & (games.ranks(0) == 1)).astype(float)


def _shaped(games: Games, is_over: np.ndarray) -> np.ndarray:
    """Advances for outliving and growing, which the prize replaces."""
    outlived = (games.lengths[:, 1:] == 0).sum(axis=1)
    grown = np.minimum(games.lengths[:, 0] - 1, _GROWTH_PAID)
    advances = _FOR_A_RIVAL * outlived + _FOR_GROWING * grown
    return np.where(is_over, _PRIZES[games.ranks(0) - 1], advances)


# Each gives the return so far. A step's reward is the change in it.
_RETURNS = {"shaped": _shaped, "win": _win}


class _Matches:
    """Games as seat 0 plays them."""

    def __init__(self, n: int, opponents: Any, reward: str) -> None:
        if not isinstance(reward, str) or reward not in _RETURNS:
            raise SettingsError(f"reward is 'shaped' or 'win', not {reward!r}.")
        self.games, self._opponents, self._return = Games(n), Opponents(opponents), _RETURNS[reward]

    def are_over(self) -> np.ndarray:
        return self.games.have_ended() | (self.games.lengths[:, 0] == 0)

    def play(self, actions: Any, generator: np.random.Generator) -> np.ndarray:
        """Returns the rewards."""
        games, was_over = self.games, self.are_over()
        actions = checked_actions(actions, games.n, "Hungry Geese was given")
        before = self._return(games, was_over)
        directions = self._opponents.choose(games, generator)
        directions[:, 0] = TURNS[games.headings[:, 0], actions]
        games.move(directions, generator)
        return np.where(was_over, 0.0, self._return(games, self.are_over()) - before)

    def look(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        view = View(self.games, [0])
        return view.observations(), {"action_mask": view.masks()}


class _Resumable:
    _matches: _Matches

    def get_state(self) -> dict[str, np.ndarray]:
        return self._matches.games.get_state()

    def set_state(self, state: Mapping[str, Any]) -> None:
        self._matches.games.set_state(state)


class HungryGeese(_Resumable, gym.Env[np.ndarray, int]):
    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 8}  # type: ignore[misc]

    def __init__(
        self, opponents: Any = "greedy", reward: str = "shaped", render_mode: str | None = None
    ) -> None:
        self.observation_space = spaces.Box(-1, 1, (OBSERVATION_SIZE,), np.float32)
        self.action_space: Any = spaces.Discrete(3)
        self.render_mode = render_mode
        self._matches = _Matches(1, opponents, reward)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._matches.games.deal(np.array([0]), self.np_random)
        return self._look()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, Any]:
        rewards = self._matches.play([action], self.np_random)
        observation, info = self._look()
        if is_over := bool(self._matches.are_over()[0]):
            info["rank"] = int(self._matches.games.ranks(0)[0])
        return observation, float(rewards[0]), is_over, False, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        games, board = self._matches.games, np.full(CELLS, ".")
        board[games.food[games.food != NO_FOOD]] = "*"
        for letter, body, head in zip("abcd", games.bodies[0], games.heads[0], strict=True):
            if body.any():
                board[body > 0], board[head] = letter, letter.upper()
        return "\n".join(" ".join(row) for row in board.reshape(-1, COLUMNS))

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        observations, info = self._matches.look()
        return observations[0], {"action_mask": info["action_mask"][0]}


class VectorHungryGeese(_Resumable, VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """A finished game is dealt anew by the next step."""

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self, num_envs: int = 1, opponents: Any = "greedy", reward: str = "shaped"
    ) -> None:
        one, self.num_envs = HungryGeese(), num_envs
        self.single_observation_space = one.observation_space
        self.single_action_space = one.action_space
        self.observation_space = batch_space(one.observation_space, num_envs)
        self.action_space = batch_space(one.action_space, num_envs)
        self._matches = _Matches(num_envs, opponents, reward)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._matches.games.deal(np.arange(self.num_envs), self.np_random)
        return self._matches.look()

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        finished = np.flatnonzero(self._matches.are_over())
        rewards = self._matches.play(actions, self.np_random)
        if len(finished):
            self._matches.games.deal(finished, self.np_random)
        observations, info = self._matches.look()
        is_over = self._matches.are_over()
        if is_over.any():
            info |= {"rank": self._matches.games.ranks(0) * is_over, "_rank": is_over.copy()}
        return observations, rewards, is_over, np.zeros_like(is_over), info
