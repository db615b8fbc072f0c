"""Small environments whose best play is known, for measuring what an agent learns."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation


class Chain(gym.Env[Any, int]):
    """States in a row. Each step at the near end pays 0.001, and at the far end 1.

    An episode starts beside the near end and lasts 9 steps more than there are states, so the
    best return is 12, and one of over 1 means that the far end was reached (Osband et al., 2016).
    """

    action_space = spaces.Discrete(2)

    def __init__(self, states: int = 40, shown_as: str = "thermometer", forward: int = 1) -> None:
        self._states, self._forward = states, forward
        self.views: Any = {
            "thermometer": np.tri(states, dtype=np.float32),
            "number": np.arange(states, dtype=np.float32)[:, None],
            "one-hot": np.eye(states, dtype=np.float32),
        }[shown_as]
        self.observation_space = spaces.Box(0, self.views.max(), self.views.shape[1:])

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        self._at, self._left = 1, self._states + 9
        return self.views[self._at], {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, Any]:
        last = self._states - 1
        self._at = min(self._at + 1, last) if action == self._forward else max(self._at - 1, 0)
        self._left -= 1
        reward = {0: 0.001, last: 1.0}.get(self._at, 0.0)
        return self.views[self._at], reward, False, self._left == 0, {}


class Arms(gym.Env[Any, int]):
    """One step. Arm 0 pays 100, 100, 100 or -100, whose mean is 50; arm 1 always pays 30."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, Any]:
        reward = 30.0 if action else 100.0 if self.np_random.random() < 0.75 else -100.0
        return np.zeros(1, np.float32), reward, True, False, {}


def cartpole_without_velocities() -> gym.Env[Any, Any]:
    space = spaces.Box(-np.inf, np.inf, (2,))
    return TransformObservation(gym.make("CartPole-v1"), lambda x: x[::2], space)


def moved_pendulum() -> gym.Env[Any, Any]:
    """Actions run from 0 to 10, and rewards are 100 times as large."""
    env = gym.wrappers.RescaleAction(gym.make("Pendulum-v1"), np.float32(0), np.float32(10))
    return gym.wrappers.TransformReward(env, lambda reward: 100 * float(reward))
