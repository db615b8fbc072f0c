"""Times every agent with every network and kind of exploration, and what is done with an agent."""

import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import kerasrl
from benchmarks.costs import seconds_of
from benchmarks.page import write_table
from kerasrl.experiments.watching import watch

AGENTS = ("DQN", "IQN", "DDPG", "TD3", "SAC", "PPO", "A2C", "REINFORCE")
CASES: dict[str, tuple[tuple[int, ...], dict[str, Any]]] = {
    "`dense`, 10 numbers": ((10,), {}),
    "`dense`, 1,000 numbers": ((1_000,), {}),
    "Parameter noise": ((10,), {"exploration": "parameter_noise"}),
    "Noisy net": ((10,), {"exploration": "noisy_net"}),
    "`lstm`, 8 steps": ((10,), {"network": "lstm", "history": 8}),
    "`inception_lstm`, 8 steps": ((5,), {"network": "inception_lstm", "history": 8}),
    "`cnn`, 10x10x4": ((10, 10, 4), {}),
    "`cnn`, 64x64x3": ((64, 64, 3), {}),
}


class Noise(gym.Env):
    """Costs next to nothing, so that the agent alone is timed."""

    def __init__(self, shape: tuple[int, ...], is_discrete: bool) -> None:
        dtype = np.uint8 if len(shape) == 3 else np.float32
        self.observation_space = gym.spaces.Box(0, 255, shape, dtype)
        self.action_space = gym.spaces.Discrete(4) if is_discrete else gym.spaces.Box(-1, 1, (2,))
        self._frames = np.random.default_rng(0).integers(256, size=(101, *shape)).astype(dtype)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self._step = 0
        return self._frames[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        self._step += 1
        return self._frames[self._step], float(self._step % 3), self._step == 100, False, {}


def rate(name: str, shape: tuple[int, ...], settings: dict[str, Any]) -> str:
    cls = getattr(kerasrl, name)
    is_discrete = "choices" in cls.settings_class.action_kinds
    try:
        agent = cls(lambda: Noise(shape, is_discrete), seed=0, **settings)
    except kerasrl.errors.SettingsError:  # a kind of exploration that it doesn't have
        return ""
    period = getattr(agent.settings, "rollout_size", 512)
    while not agent.updates:
        agent.fit(period, verbose=0)
    steps, seconds = agent.steps, 0.0
    while seconds < 1:
        seconds += seconds_of(agent.fit, period, verbose=0)
    return f"{(agent.steps - steps) / seconds:,.0f}"


def training() -> None:
    rows = []
    for case, arguments in CASES.items():
        rows.append([case, *(rate(name, *arguments) for name in AGENTS)])
        print(rows[-1], file=sys.stderr, flush=True)
    write_table("training", ["Steps a second", *AGENTS], rows)


def operations() -> None:
    agent = kerasrl.DQfD("LunarLander-v3", demos="lunar_lander", seed=0)
    observation = agent.observation_space.sample()
    with tempfile.TemporaryDirectory() as folder:
        path, video = Path(folder, "agent.h5"), Path(folder, "agent.mp4")
        seconds = {"Pre-training": seconds_of(agent.fit, 0, verbose=0)}
        seconds["100,000 steps"] = seconds_of(agent.fit, 100_000, verbose=0)
        seconds["1,000 calls of `predict`"] = timeit.timeit(
            lambda: agent.predict(observation), number=1_000
        )
        seconds["`evaluate`, 100 episodes"] = seconds_of(agent.evaluate, 100, seed=0)
        seconds["`save`"] = seconds_of(agent.save, path)
        seconds["`load`"] = seconds_of(kerasrl.load, path)
        seconds["`load` and 1,000 steps"] = seconds_of(
            lambda: kerasrl.load(path).fit(1_000, verbose=0)
        )
        seconds["An episode as MP4"] = seconds_of(watch, agent, out=video, episodes=1)
    write_table(
        "operations",
        ["DQfD on LunarLander", "Seconds"],
        ([k, f"{x:.2g}"] for k, x in seconds.items()),
    )


if __name__ == "__main__":
    for part in (training, operations):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
