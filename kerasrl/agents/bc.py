"""Behavioural cloning (Pomerleau, 1989)."""

from typing import Any

import numpy as np

from kerasrl.agents.agent import Agent
from kerasrl.agents.cloning import Cloning
from kerasrl.collection.episodes import Episode
from kerasrl.collection.spaces import Frames
from kerasrl.exploration.sampling import sample
from kerasrl.networks.policies import policy_network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.store import Store
from kerasrl.settings.config import count
from kerasrl.settings.on_policy import BCSettings


class BC(Agent):
    """Learns to act as the demonstrations do, with no rewards and no practice.

    `kerasrl config --agent bc` lists the settings.
    """

    settings: BCSettings
    settings_class = BCSettings

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        s, episodes = self.settings, self.demonstrated()
        assert episodes is not None
        initialising, sampling = np.random.default_rng(s.seed).spawn(2)
        parts = policy_network(self.windows, self.actions, s, initialising, has_value=False)
        self.network = TrainedNetwork(parts, s)
        store = Store.of_episodes(episodes, self.layout, self.actions, s.history)
        self.cloning = Cloning(self.network, self.actions, episodes, store, s, sampling)

    def fit(self, steps: int = 0, **options: Any) -> dict[str, list[float]]:
        """Clones, once. That is all pre-training, so BC takes none of the `steps`."""
        count("steps", steps)
        return super().fit(0, **options)

    @property
    def pretrain_updates_left(self) -> int:
        return self.cloning.updates_left

    def pretrain(self) -> None:
        self.updates += self.cloning.run()

    def advance(self) -> list[Episode]:
        raise NotImplementedError("BC takes no steps.")

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        return sample(self.network.acting.exploring(frames), self.actions, frames, generator)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | self.cloning.metrics()

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {"cloning": self.cloning.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.cloning.set_state(state["cloning"])
