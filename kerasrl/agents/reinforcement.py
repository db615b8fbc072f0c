"""What the off- and on-policy loops share: acting in the environments, and storing the steps."""

from abc import abstractmethod
from typing import Any

import numpy as np

from kerasrl.agents.agent import Agent
from kerasrl.agents.curiosity import Curiosity
from kerasrl.collection.episodes import Episode
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.collection.stepper import Step
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.replay.store import Store
from kerasrl.settings.reinforcement import ReinforcementSettings


class ReinforcementAgent(Agent):
    settings: ReinforcementSettings
    _store: Store

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        s = self.settings
        self._initialising, self._sampling, self._exploring, wondering = np.random.default_rng(
            s.seed
        ).spawn(4)
        self.curiosity = None
        if s.curiosity:
            self.curiosity = Curiosity(self.windows, self.actions, s, wondering)

    @property
    def has_met_masks(self) -> bool:
        return super().has_met_masks or MASK in self._store.frames

    @abstractmethod
    def learn_if_due(self, steps_before: int) -> None:
        """Follows each step of the environments."""

    def before_acting(self, frames: Frames, generator: np.random.Generator) -> Frames:
        """A chance to add to what `explore` is shown in training."""
        return frames

    def advance(self) -> list[Episode]:
        collector = self.collector
        if not collector.is_running and (began := list(self.start_episodes())):
            self._store.begin(collector.stepper.frames, began)
        stepper = collector.stepper
        actions = self._choose(stepper.frames)
        step = collector.step(self.actions.to_env(actions))
        return self._absorb(actions, step, stepper.frames)

    def _choose(self, newest: Frames) -> np.ndarray:
        frames = newest if self.settings.history == 1 else self._store.newest()
        return self.explore(self.before_acting(frames, self._exploring), self._exploring)

    def _absorb(self, actions: np.ndarray, step: Step, frames: Frames) -> list[Episode]:
        store = self._store
        store.add(
            actions, self._clipped(step.reward), step.terminated, step.next_frames, step.stepped
        )
        if step.began:
            store.begin(frames, step.began)
        episodes = self.tally.add(step)
        before, self.steps = self.steps, self.steps + self.settings.n_envs
        self.learn_if_due(before)
        return episodes

    def _clipped(self, rewards: np.ndarray) -> np.ndarray:
        limit = self.settings.reward_clip
        return rewards if limit is None else rewards.clip(-limit, limit)

    def demonstrated(self) -> Episodes | None:
        episodes = super().demonstrated()
        return episodes and episodes._replace(rewards=self._clipped(episodes.rewards))

    def _forget_episodes(self) -> None:
        """For a loaded agent whose store doesn't hold their beginnings."""
        self.collector.set_state(None)
        self.tally.discard(range(self.settings.n_envs))

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {
            "exploring": self._exploring.bit_generator.state,
            "curiosity": self.curiosity and self.curiosity.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._exploring.bit_generator.state = state["exploring"]
        if self.curiosity and state["curiosity"]:
            self.curiosity.set_state(state["curiosity"])
