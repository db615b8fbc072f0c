"""How a deterministic actor explores: noise on its actions, or on its weights."""

import math
from typing import Any

import numpy as np

from kerasrl.collection.spaces import Frames
from kerasrl.exploration.explorer import Explorer
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.actor_critic import DDPGSettings

_DRIFT = "drift"


class ActionExplorer(Explorer):
    _settings: DDPGSettings

    def __init__(self, network: TrainedNetwork, size: int, settings: DDPGSettings) -> None:
        super().__init__(network, settings)
        self._drift = np.zeros((settings.n_envs, size), np.float32)

    def with_noise(
        self, frames: Frames, lengths: np.ndarray, generator: np.random.Generator
    ) -> Frames:
        s = self._settings
        if s.exploration != "ornstein_uhlenbeck":
            return super().with_noise(frames, lengths, generator)
        kept = (1 - s.noise_theta) * (lengths > 0)[:, None] * self._drift
        self._drift = generator.normal(kept, s.action_noise).astype(np.float32)
        return frames | {_DRIFT: self._drift}

    def choose(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        action = np.tanh(self._outputs(frames, generator))
        if _DRIFT in frames:
            action += frames[_DRIFT]
        elif self.noise is None:
            action += self._settings.action_noise * generator.standard_normal(action.shape, "f4")
        return action.clip(-1, 1)

    def _distances(self, frames: Frames, noisy: np.ndarray) -> tuple[float, float]:
        clean = self._network.acting.run(self._network.parts.outputs[1], frames)
        gap = math.sqrt(np.square(np.tanh(noisy) - np.tanh(clean)).mean())
        return gap, self._settings.action_noise

    def get_state(self) -> Any:
        return {"weights": super().get_state(), "drift": self._drift}

    def set_state(self, state: Any) -> None:
        super().set_state(state["weights"])
        if state["drift"].shape == self._drift.shape:
            self._drift = state["drift"]
