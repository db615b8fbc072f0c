"""Tiny environments whose right answers are known."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Counter(gym.Env):
    """Observes 1, 2, 3... in one array that it changes in place, and pays what it then shows."""

    observation_space = spaces.Box(0, np.inf, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, length=3, terminates=True, nan=None):
        self.length, self.terminates, self.nan = length, terminates, nan
        self.count = np.zeros(1, np.float32)
        self.total_steps, self.is_closed = 0, False

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0] = 0
        return self.count, {}

    def step(self, action):
        self.count += 1
        self.total_steps += 1
        is_over, reward = self.count[0] == self.length, float(self.count[0])
        if self.nan and self.total_steps == 100:
            return (
                (self.count, np.nan, False, False, {})
                if self.nan == "reward"
                else (self.count * np.nan, reward, False, False, {})
            )
        return self.count, reward, is_over and self.terminates, is_over and not self.terminates, {}

    def close(self):
        self.is_closed = True


class Constant(gym.Env):
    """One state, and one-step episodes that pay the `rewards` in turn."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, rewards=(1.0,), terminates=True, is_continuous=False):
        if is_continuous:
            self.action_space = spaces.Box(-1, 1, (1,))
        self.rewards, self.terminates, self.turn = rewards, terminates, 0

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.turn += 1
        reward = self.rewards[self.turn % len(self.rewards)]
        return np.zeros(1, np.float32), reward, self.terminates, not self.terminates, {}


def picture(k):
    pixels = np.zeros((6, 7, 3), np.uint8)
    pixels[k, 2 * k, 1] = 200
    return pixels


SIGNS = {
    "box": (spaces.Box(0, 2, (2,)), lambda k: np.array([k, 1], np.float32)),
    "scalar": (spaces.Box(0, 2, (), np.float64), lambda k: np.array(float(k))),
    "far": (spaces.Box(0, 1e4, (1,)), lambda k: np.array([5_000 + 1_000 * k], np.float32)),
    "grid": (spaces.Box(0, 255, (2, 2), np.uint8), lambda k: np.full((2, 2), 99 * k, np.uint8)),
    "picture": (spaces.Box(0, 255, (6, 7, 3), np.uint8), lambda k: picture(k)),
    "channels first": (spaces.Box(0, 1, (3, 6, 7)), lambda k: picture(k).transpose(2, 0, 1) / 255),
    "board": (spaces.MultiDiscrete(np.full((5, 5), 3)), lambda k: k * np.eye(5, dtype=np.int64)),
    "picture and vector": (
        spaces.Dict(view=spaces.Box(0, 255, (6, 7, 3), np.uint8), extra=spaces.Box(0, 1, (1,))),
        lambda k: {"view": picture(k % 2), "extra": np.array([k // 2], np.float32)},
    ),
    "discrete": (spaces.Discrete(3, start=5), lambda k: k + 5),
    "dict": (
        spaces.Dict(value=spaces.Discrete(3), q=spaces.Box(0, 1, (1,))),
        lambda k: {"value": k, "q": np.ones(1, np.float32)},
    ),
    "nested": (
        spaces.Dict(
            z=spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)]),
            a=spaces.Dict(level=spaces.Box(0, 1, (1,))),
        ),
        lambda k: {
            "z": (np.array([1, k]), np.array([0, 1], np.int8)),
            "a": {"level": np.ones(1, np.float32)},
        },
    ),
}


class Signs(gym.Env):
    """Shows one of three signs, five times, and pays for the matching action: -1, 0 or 1."""

    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, form="box", pay=1.0):
        self.observation_space, self.show = SIGNS[form]
        self.pay = pay

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 5
        return self.next_sign(), {}

    def next_sign(self):
        self.sign = int(self.np_random.integers(3))
        return self.show(self.sign)

    def step(self, action):
        assert self.action_space.contains(action)
        reward = self.pay * (action + 1 == self.sign)
        self.left -= 1
        return self.next_sign(), reward, self.left == 0, False, {}


def read_sign(observation):
    return int(observation[0]) - 1


class Aim(Signs):
    """Pays for a continuous action near the sign's own, a quarter to three quarters of the way up.

    The best return is 5, and that of ignoring the sign 4.17.
    """

    def __init__(self, form="box", pay=1.0, space=None):
        super().__init__(form, pay)
        self.action_space = space or spaces.Box(np.float32([2, -10]), np.float32([6, 30]))
        low, high = self.action_space.low, self.action_space.high
        self.low, self.high = np.where(low > -np.inf, low, -2), np.where(high < np.inf, high, 2)

    def goal(self, sign):
        return self.low + (sign + 1) / 4 * (self.high - self.low)

    def step(self, action):
        assert self.action_space.contains(action)
        miss = np.mean(np.abs(action - self.goal(self.sign)) / (self.high - self.low))
        self.left -= 1
        return self.next_sign(), self.pay * (1 - miss), self.left == 0, False, {}


class Doors(gym.Env):
    """Two steps, each paying its action. The second allows only 0 and 1, and the end nothing."""

    observation_space = spaces.Discrete(3)
    action_space = spaces.Discrete(3)
    masks = np.array([[1, 1, 1], [1, 1, 0], [0, 0, 0]], np.int8)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 0
        return 0, {"action_mask": self.masks[0]}

    def step(self, action):
        assert self.masks[self.at, action]
        self.at += 1
        return self.at, float(action), self.at == 2, False, {"action_mask": self.masks[self.at]}


class Recall(gym.Env):
    """Shows a sign and then two blanks, and pays for naming the sign at the end."""

    def __init__(self, form="box", is_continuous=False):
        self.action_space = spaces.Box(0, 1, (1,)) if is_continuous else spaces.Discrete(2)
        self.observation_space, self.show = SIGNS[form]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.sign, self.left = int(self.np_random.integers(2)), 3
        return self.show(self.sign), {}

    def step(self, action):
        self.left -= 1
        closeness = 1 - np.abs(action - self.sign).item()
        return self.show(2), closeness * (not self.left), not self.left, False, {}


class Dials(gym.Env):
    """One step, which pays the share of dials set as shown: all to their first or last value."""

    observation_space = spaces.Discrete(2)

    def __init__(self, space, mask=None):
        self.action_space, self.mask = space, mask
        self.first = getattr(space, "start", 0)
        self.last = self.first + getattr(space, "nvec", 2) - 1

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = int(self.np_random.integers(2))
        return self.sign, {} if self.mask is None else {"action_mask": self.mask}

    def step(self, action):
        assert self.action_space.contains(action)
        assert action.dtype == self.action_space.dtype
        assert self.mask is None or action[0] != self.last[0]
        return 0, np.mean(action == (self.last if self.sign else self.first)), True, False, {}


class Spot(gym.Env):
    """One step. A dim spot is left or right on a bright, busy screen, and naming its side pays."""

    observation_space = spaces.Box(0, 255, (36, 36), np.uint8)
    action_space = spaces.Discrete(2)
    background = np.random.default_rng(0).integers(0, 200, (36, 36), np.uint8)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.side, row = self.np_random.integers(2), self.np_random.integers(30)
        screen = self.background.copy()
        screen[row, 8 + 18 * self.side] += 10
        return screen, {}

    def step(self, action):
        return self.background, float(action == self.side), True, False, {}


class Drifting(gym.Env):
    """Its noise comes from no generator that can be put back."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def look(self):
        return np.random.default_rng().random(1, np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.look(), {}

    def step(self, action):
        return self.look(), 0.0, False, False, {}


class Stateful(Counter):
    """Carries a total across episodes, which only its own state can put back."""

    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, float(self.total_steps), *rest

    def get_state(self):
        return {"count": self.count, "total": self.total_steps}

    def set_state(self, state):
        self.count, self.total_steps = state["count"], state["total"]


gym.register("Signs-v0", Signs)
gym.register("Aim-v0", Aim)
gym.register("Recall-v0", Recall)
gym.register("Spot-v0", Spot)
gym.register("Counter-v0", Counter)
