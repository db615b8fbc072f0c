"""The off-policy loop: act, store, and update when enough updates are due."""

from abc import abstractmethod
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.agents.agent import Agent
from kerasrl.agents.fused import Outcome
from kerasrl.agents.learner import Learner
from kerasrl.collection.episodes import Episode
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.collection.stepper import Step, checked_rewards
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import KerasRLError
from kerasrl.networks.q_network import Network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.batch import Batch
from kerasrl.replay.replay import Replay
from kerasrl.replay.store import Store
from kerasrl.settings.off_policy import OffPolicySettings


class OffPolicyAgent(Agent):
    """An algorithm fills in `build_network`, `update` and `explore`."""

    settings: OffPolicySettings

    def __init__(self, env: Any = None, *, demos: Any = None, **settings: Any) -> None:
        source = (demos.source or "in memory") if isinstance(demos, Demonstrations) else demos
        super().__init__(env, demos=source, **settings)
        s = self.settings
        if s.demos is not None and not isinstance(demos, Demonstrations):
            demos = Demonstrations.load(s.demos)
        self.demos = demos
        demo_store = None
        if demos is not None:
            episodes = matched(demos, self.layout, self.actions, self.env_name)
            episodes = episodes._replace(rewards=self._clipped(episodes.rewards))
            demo_store = Store.of_episodes(episodes, self.layout, self.actions, s.history)

        initialising, sampling, self._exploring = np.random.default_rng(s.seed).spawn(3)
        self._store = Store(self.layout, self.actions, s.buffer_size, s.n_envs, s.history)
        self.replay = Replay(self._store, demo_store, self.horizons, s, sampling)
        self.network = TrainedNetwork(self.build_network(initialising), s)
        self._learner = Learner(self.update, self.network, self.replay)
        self._updates_due = 0
        self._awaiting_outcome: np.ndarray | None = None

    @abstractmethod
    def build_network(self, generator: np.random.Generator) -> Network: ...

    @abstractmethod
    def update(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        """One gradient step. It is traced once, and runs compiled."""

    def before_updates(self, batches: Batch, generator: np.random.Generator) -> Batch:
        """A chance to look at one call's batches, and to add random `draws` to them."""
        return batches

    def before_acting(self, frames: Frames, generator: np.random.Generator) -> Frames:
        """A chance to add to what `explore` is shown in training."""
        return frames

    @property
    def horizons(self) -> tuple[int, ...]:
        """How many steps each of a batch's horizons looks ahead."""
        return (self.settings.n_step,)

    @property
    def model(self) -> keras.Model:
        return self.network.model

    @property
    def own_network(self) -> keras.Model | None:
        return self.network.parts.own

    def scores(self, frames: Frames) -> np.ndarray:
        return self.network.acting.scores(frames)

    @property
    def pretrain_updates_left(self) -> int:
        if self.demos is None or self.steps:
            return 0
        return max(0, self.settings.pretrain_updates - self.updates)

    def pretrain(self) -> None:
        self._learn(
            min(self.pretrain_updates_left, self.settings.updates_per_call), only_demos=True
        )

    def advance(self) -> list[Episode]:
        collector = self.collector
        if not collector.is_running:
            self._awaiting_outcome = None
            if began := list(self.start_episodes()):
                self._store.begin(collector.stepper.frames, began)
        stepper = collector.stepper
        indices = self._choose(stepper.frames)
        step = collector.step(self.actions.to_env(indices))
        return self._absorb(indices, step, stepper.frames)

    def _choose(self, newest: Frames) -> np.ndarray:
        frames = newest if self.settings.history == 1 else self._store.newest()
        return self.explore(self.before_acting(frames, self._exploring), self._exploring)

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The action to take now, exploring. Follow it with `observe`."""
        if self.settings.n_envs != 1:
            raise KerasRLError(
                f"act and observe follow one environment, but this agent has n_envs="
                f"{self.settings.n_envs}. Make it from spaces alone, or make or load it with "
                "single_env=True."
            )
        frames = self.frames_of(observation, mask, "act")
        while self.pretrain_updates_left:
            self.pretrain()
        self.collector.abandon()
        if self.tally.lengths[0] and self._store.ends_with(frames):
            if MASK in frames:
                self._store.write_newest(frames, [0])
        else:
            self._store.begin(frames, [0])
            self.tally.discard([0])
        self._awaiting_outcome = self._choose(frames)
        return self.actions.first(self.actions.to_env(self._awaiting_outcome))

    def observe(
        self,
        reward: float,
        next_observation: Any,
        terminated: bool,
        truncated: bool,
        next_mask: Any = None,
    ) -> None:
        """Stores what the last `act` led to, and learns if updates are due."""
        if self._awaiting_outcome is None:
            raise KerasRLError("observe must follow act, once for each action.")
        step = Step(
            checked_rewards([reward], 1, "The call to observe"),
            np.array([bool(terminated)]),
            self.frames_of(next_observation, next_mask, "observe"),
            ended=[0] if terminated or truncated else [],
        )
        indices, self._awaiting_outcome = self._awaiting_outcome, None
        self._absorb(indices, step, step.next_frames)

    def _absorb(self, indices: np.ndarray, step: Step, frames: Frames) -> list[Episode]:
        s, store = self.settings, self._store
        store.add(
            indices, self._clipped(step.reward), step.terminated, step.next_frames, step.stepped
        )
        if step.began:
            store.begin(frames, step.began)
        episodes = self.tally.add(step)
        before, self.steps = self.steps, self.steps + s.n_envs
        if store.steps_added >= s.learning_starts:
            periods = self.steps // s.train_freq - before // s.train_freq
            self._updates_due += periods * s.gradient_steps
            while self._updates_due >= s.updates_per_call:
                self._updates_due -= s.updates_per_call
                self._learn(s.updates_per_call)
        return episodes

    def _clipped(self, rewards: np.ndarray) -> np.ndarray:
        limit = self.settings.reward_clip
        return rewards if limit is None else rewards.clip(-limit, limit)

    def _learn(self, n: int, only_demos: bool = False) -> None:
        network = self.network
        self._learner.finish()
        batches = self.replay.sample(self.settings.updates_per_call, self.steps, only_demos)
        seen = [batches.frames, *(horizon.next_frames for horizon in batches.horizons)]
        network.cover(seen, batches.reward)
        if only_demos:
            network.units.jitter(batches.frames, self.settings.pretrain_jitter, self._exploring)
        batches = self.before_updates(batches, self._exploring)
        network.descent.follow_schedule(self.steps, self.updates)
        self._learner.start(batches, n)
        self.updates += n

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"loss": self._learner.loss}

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {
            "network": self.network.get_state(),
            "replay": self.replay.get_state(with_own_steps=replay),
            "exploring": self._exploring.bit_generator.state,
            "updates_due": self._updates_due,
            "loss": self._learner.loss,
            "learner": self._learner.get_state(),
            "awaiting_outcome": self._awaiting_outcome,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.network.set_state(state["network"])
        self._exploring.bit_generator.state = state["exploring"]
        self._updates_due, self._learner.loss = state["updates_due"], state["loss"]
        has_same_rows = self.replay.set_state(state["replay"])
        self._learner.set_state(state["learner"], has_same_rows)
        if has_same_rows:
            self._awaiting_outcome = state["awaiting_outcome"]
        else:
            self.collector.set_state(None)
            self.tally.discard(range(self.settings.n_envs))
