"""What off-policy agents' ways to explore have in common: any noise on the weights."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from kerasrl.collection.spaces import Frames
from kerasrl.exploration.weight_noise import NoisyNet, ParameterNoise
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.actor_critic import DDPGSettings
from kerasrl.settings.dqn import DQNSettings

_NOISES = {"noisy_net": NoisyNet, "parameter_noise": ParameterNoise}
_STEPS_AN_ADAPTATION = 50
_ADAPTATION_ROWS = 32


class Explorer(ABC):
    def __init__(self, network: TrainedNetwork, settings: DQNSettings | DDPGSettings) -> None:
        self._network, self._settings = network, settings
        kind = _NOISES.get(settings.exploration)
        self.noise = kind and kind(network.parts.noisy)

    @abstractmethod
    def _distances(self, frames: Frames, noisy: np.ndarray) -> tuple[float, float]:
        """How far the noisy outputs are from the clean policy, and how far they should be."""

    def with_noise(
        self, frames: Frames, lengths: np.ndarray, generator: np.random.Generator
    ) -> Frames:
        """Adds each training environment's own noise. `lengths` are those of their episodes."""
        if self.noise is None:
            return frames
        return frames | self.noise.held(lengths % self._settings.noise_hold == 0, generator)

    def _outputs(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        """Frames that hold no noise get a fresh draw."""
        if self.noise and self._network.parts.noisy[0].into not in frames:
            frames = frames | self.noise.draw(len(next(iter(frames.values()))), generator)
        return self._network.acting.exploring(frames)

    def adapt(self, batches: Frames, generator: np.random.Generator) -> None:
        """Sizes the noise on a few observations of `batches`, [updates, batch, ...]."""
        if self.noise is None:
            return
        s = self._settings
        rows = generator.integers(s.batch_size, size=_ADAPTATION_ROWS)
        frames = {name: values[0, rows] for name, values in batches.items()}
        steps = s.updates_per_call * s.train_freq / s.gradient_steps
        distances = self._distances(frames, self._outputs(frames, generator))
        self.noise.adapt(*distances, times=steps / _STEPS_AN_ADAPTATION)

    def metrics(self) -> dict[str, float]:
        return {"noise_scale": self.noise.scale} if self.noise else {}

    def get_state(self) -> Any:
        return self.noise.get_state() if self.noise else None

    def set_state(self, state: Any) -> None:
        if self.noise:
            self.noise.set_state(state)
