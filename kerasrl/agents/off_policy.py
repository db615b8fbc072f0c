"""The off-policy loop: act, store, and update when enough updates are due."""

from abc import abstractmethod
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.agents.agent import Agent
from kerasrl.agents.fused import FusedUpdate, Outcome
from kerasrl.collection.episodes import Episode
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.collection.stepper import Step, checked_rewards
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import KerasRLError, NonFiniteError
from kerasrl.networks.q_network import Network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.batch import Batch
from kerasrl.replay.replay import Replay
from kerasrl.replay.store import Store
from kerasrl.settings.agent import OffPolicySettings


class OffPolicyAgent(Agent):
    """An algorithm fills in `build_network`, `update` and `explore`."""

    settings: OffPolicySettings

    def __init__(self, env: Any = None, *, demos: Any = None, **settings: Any) -> None:
        is_loaded = isinstance(demos, Demonstrations)
        super().__init__(env, demos=demos.source if is_loaded else demos, **settings)
        s, n_actions = self.settings, int(self.action_space.n)
        if not is_loaded and s.demos is not None:
            demos = Demonstrations.load(s.demos)
        self.demos = demos
        demo_store = None
        if demos is not None:
            episodes = matched(demos, self.layout, self.action_space, self.env_name)
            demo_store = Store.of_episodes(episodes, self.layout, n_actions)

        initialising, sampling, self._exploring = np.random.default_rng(s.seed).spawn(3)
        self._store = Store(self.layout, n_actions, s.buffer_size, s.n_envs)
        self.replay = Replay(self._store, demo_store, self.horizons, s, sampling)
        self.network = TrainedNetwork(self.build_network(initialising), self.layout, s)
        self._fused = FusedUpdate(self.update, self.network.acting_weights)
        self._updates_due = 0
        self._loss = float("nan")
        self._awaiting_outcome: np.ndarray | None = None

    @abstractmethod
    def build_network(self, generator: np.random.Generator) -> Network: ...

    @abstractmethod
    def update(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        """One gradient step. It is traced once, and runs compiled."""

    @property
    def horizons(self) -> tuple[int, ...]:
        """How many steps each of a batch's horizons looks ahead."""
        return (self.settings.n_step,)

    @property
    def model(self) -> keras.Model:
        return self.network.model

    def scores(self, frames: Frames) -> np.ndarray:
        return self.network.scores(frames)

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
        indices = self.explore(stepper.frames, self._exploring)
        step = collector.step(self.env_actions(indices))
        return self._absorb(indices, step, stepper.frames)

    def act(self, observation: Any, mask: Any = None) -> int:
        """The action to take now, exploring. Follow it with `observe`."""
        if self.settings.n_envs != 1:
            raise KerasRLError(
                f"act and observe follow one environment, but this agent has n_envs="
                f"{self.settings.n_envs}. Make it from spaces alone, or make or load it with "
                "single_env=True."
            )
        frames = self.frames_of(observation, mask, "act", may_be_batch=False)
        while self.pretrain_updates_left:
            self.pretrain()
        self.collector.abandon()
        newest = self._store.newest()
        if self.tally.lengths[0] and all(
            np.array_equal(frames[leaf.name], newest[leaf.name]) for leaf in self.layout.leaves
        ):
            if MASK in frames:
                self._store.write_newest(frames, [0])
        else:
            self._store.begin(frames, [0])
            self.tally.discard([0])
        self._awaiting_outcome = self.explore(frames, self._exploring)
        return int(self.env_actions(self._awaiting_outcome)[0])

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
            self.frames_of(next_observation, next_mask, "observe", may_be_batch=False),
            ended=[0] if terminated or truncated else [],
        )
        indices, self._awaiting_outcome = self._awaiting_outcome, None
        self._absorb(indices, step, step.next_frames)

    def _absorb(self, indices: np.ndarray, step: Step, frames: Frames) -> list[Episode]:
        s, store = self.settings, self._store
        store.add(indices, step.reward, step.terminated, step.next_frames, step.stepped)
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

    def _learn(self, n: int, only_demos: bool = False) -> None:
        network = self.network
        batches = self.replay.sample(self.settings.updates_per_call, self.steps, only_demos)
        seen = [batches.frames, *(horizon.next_frames for horizon in batches.horizons)]
        network.cover(seen, batches.reward)
        if only_demos:
            network.units.jitter(batches.frames, self.settings.pretrain_jitter, self._exploring)
        outcome, weights = self._fused(batches, network.units.reward.unit, n)
        self._loss = float(outcome.loss.mean())
        if not (np.isfinite(self._loss) and np.isfinite(weights).all()):
            raise NonFiniteError(
                f"The loss or the weights stopped being finite after {self.updates:,} updates. "
                f"Is learning_rate={self.settings.learning_rate} too high, or an observation or "
                "reward too large for float32?"
            )
        network.adopt(weights)
        self.replay.prioritise(outcome.td_error)
        self.updates += n

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"loss": self._loss}

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {
            "network": self.network.get_state(),
            "replay": self.replay.get_state(with_own_steps=replay),
            "exploring": self._exploring.bit_generator.state,
            "updates_due": self._updates_due,
            "loss": self._loss,
            "awaiting_outcome": self._awaiting_outcome,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.network.set_state(state["network"])
        self._exploring.bit_generator.state = state["exploring"]
        self._updates_due, self._loss = state["updates_due"], state["loss"]
        if self.replay.set_state(state["replay"]):
            self._awaiting_outcome = state["awaiting_outcome"]
        else:
            self.collector.set_state(None)
            self.tally.discard(range(self.settings.n_envs))
