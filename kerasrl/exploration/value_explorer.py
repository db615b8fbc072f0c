"""How a Q-learning agent explores: a little randomness in its actions, or in its weights."""

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.exploration.epsilon_greedy import epsilon_greedy
from kerasrl.exploration.explorer import Explorer
from kerasrl.exploration.weight_noise import NoisyNet, epsilon_distance, policy_distance
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.dqn import DQNSettings


class ValueExplorer(Explorer):
    _settings: DQNSettings

    def __init__(self, network: TrainedNetwork, actions: Actions, settings: DQNSettings) -> None:
        super().__init__(network, settings)
        self._actions = actions

    def choose(self, frames: Frames, epsilon: float, generator: np.random.Generator) -> np.ndarray:
        scores = self._outputs(frames, generator)
        return epsilon_greedy(scores, self._actions.allowed(frames.get(MASK)), epsilon, generator)

    def draws(self, n: int, generator: np.random.Generator) -> dict[str, Frames]:
        """The noise of the online and the target network in each of `n` updates."""
        if not isinstance(self.noise, NoisyNet):
            return {"online": {}, "target": {}}
        return {side: self.noise.draw(n, generator, 1.0) for side in ("online", "target")}

    def _distances(self, frames: Frames, noisy: np.ndarray) -> tuple[float, float]:
        network = self._network
        clean = network.acting.run(network.parts.outputs[0], frames)
        unit, allowed = network.units.reward.unit, self._actions.allowed(frames.get(MASK))
        return (
            policy_distance(clean / unit, noisy / unit, allowed),
            epsilon_distance(self._settings.noise_eps, self._actions.shape[-1]),
        )
