"""A simulator that is slow, dies or fails on request, as `benchmarks.simulator:Simulator-v0`."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np


class Simulator(gym.Env):
    """Shows its episode's random tag and its step, so a false transition can be told from a true.

    It pays for action 1. If the file `trigger` appears, one copy takes it at its next third step,
    and does as it says: "die" or "fail".
    """

    observation_space = gym.spaces.Box(0, 10, (2,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, wait=0.0, trigger=None):
        self._wait, self._trigger = wait, trigger and Path(trigger)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._tag, self._steps = self.np_random.random(), 0
        return np.array([self._tag, 0], np.float32), {}

    def step(self, action):
        if self._wait:
            time.sleep(self._wait)
        self._steps += 1
        if self._trigger and self._steps == 3:
            self._obey()
        observation = np.array([self._tag, self._steps], np.float32)
        return observation, float(action), self._steps == 10, False, {}

    def _obey(self):
        try:
            order = self._trigger.read_text()
            self._trigger.unlink()
        except FileNotFoundError:
            return
        if order == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        raise ZeroDivisionError("the simulator's own fault")


gym.register("Simulator-v0", Simulator)
