"""How a Q-learning agent explores: a little randomness in its actions, or in its weights."""

from typing import Any

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.exploration.epsilon_greedy import epsilon_greedy
from kerasrl.exploration.weight_noise import (
    NoisyNet,
    ParameterNoise,
    epsilon_distance,
    policy_distance,
)
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.dqn import DQNSettings

_NOISES = {"noisy_net": NoisyNet, "parameter_noise": ParameterNoise}
_STEPS_AN_ADAPTATION = 50
_ADAPTATION_ROWS = 32


class Explorer:
    def __init__(self, network: TrainedNetwork, actions: Actions, settings: DQNSettings) -> None:
        self._network, self._actions, self._settings = network, actions, settings
        kind = _NOISES.get(settings.exploration)
        self.noise = kind and kind(network.parts.noisy)

    def with_noise(
        self, frames: Frames, lengths: np.ndarray, generator: np.random.Generator
    ) -> Frames:
        """Adds each training environment's own noise. `lengths` are those of their episodes."""
        if self.noise is None:
            return frames
        return frames | self.noise.held(lengths % self._settings.noise_hold == 0, generator)

    def choose(self, frames: Frames, epsilon: float, generator: np.random.Generator) -> np.ndarray:
        """Frames that hold no noise get a fresh draw."""
        network = self._network
        if self.noise is None:
            scores = network.acting.online_scores(frames)
        else:
            if network.parts.noisy[0].into not in frames:
                frames = frames | self.noise.draw(len(next(iter(frames.values()))), generator)
            scores = network.acting.noisy_scores(frames)
        return epsilon_greedy(scores, self._actions.allowed(frames.get(MASK)), epsilon, generator)

    def draws(self, n: int, generator: np.random.Generator) -> dict[str, Frames]:
        """The noise of the online and the target network in each of `n` updates."""
        if not isinstance(self.noise, NoisyNet):
            return {"online": {}, "target": {}}
        return {side: self.noise.draw(n, generator, 1.0) for side in ("online", "target")}

    def adapt(self, batches: Frames, generator: np.random.Generator) -> None:
        """Sizes the noise on a few observations of `batches`, [updates, batch, ...]."""
        if self.noise is None:
            return
        s, network = self._settings, self._network
        rows = generator.integers(s.batch_size, size=_ADAPTATION_ROWS)
        frames = {name: values[0, rows] for name, values in batches.items()}
        clean = network.acting.online_scores(frames)
        noisy = network.acting.noisy_scores(frames | self.noise.draw(len(rows), generator))
        unit, allowed = network.units.reward.unit, self._actions.allowed(frames.get(MASK))
        steps = s.updates_per_call * s.train_freq / s.gradient_steps
        self.noise.adapt(
            policy_distance(clean / unit, noisy / unit, allowed),
            epsilon_distance(s.noise_eps, self._actions.shape[-1]),
            times=steps / _STEPS_AN_ADAPTATION,
        )

    def metrics(self) -> dict[str, float]:
        return {"noise_scale": self.noise.scale} if self.noise else {}

    def get_state(self) -> dict[str, Any] | None:
        return self.noise.get_state() if self.noise else None

    def set_state(self, state: dict[str, Any]) -> None:
        if self.noise:
            self.noise.set_state(state)
