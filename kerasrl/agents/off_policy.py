"""The off-policy loop: act, store, and update when enough updates are due."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf

from kerasrl.agents.curiosity import Transitions
from kerasrl.agents.fused import Outcome
from kerasrl.agents.learner import Learner
from kerasrl.agents.reinforcement import ReinforcementAgent
from kerasrl.collection.spaces import MASK
from kerasrl.collection.stepper import Step, checked_rewards
from kerasrl.errors import KerasRLError
from kerasrl.networks.network import Network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.replay.batch import Batch
from kerasrl.replay.replay import Replay
from kerasrl.replay.store import Store
from kerasrl.settings.off_policy import OffPolicySettings

_REFILL_STEPS = 100_000


class OffPolicyAgent(ReinforcementAgent):
    """An algorithm fills in `build_network`, `update` and `explore`."""

    settings: OffPolicySettings
    acting_network_has_target: ClassVar[bool] = True

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        s, episodes = self.settings, self.demonstrated()
        demo_store = episodes and Store.of_episodes(episodes, self.layout, self.actions, s.history)
        self._store = Store(self.layout, self.actions, s.buffer_size, s.n_envs, s.history)
        horizons = (*self.horizons, 1) if self.curiosity else self.horizons
        self.replay = Replay(self._store, demo_store, horizons, s, self._sampling)
        parts = self.build_network(self._initialising)
        self.network = TrainedNetwork(parts, s, self.acting_network_has_target)
        self.networks = [self.network]  # all that `update` trains
        self._learner = Learner(self.update, self.network, self.replay, s.batch_size)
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

    def on_wider_reward_unit(self, growth: float) -> None:
        """A chance to rescale what is kept in reward units outside the networks."""

    @property
    def horizons(self) -> tuple[int, ...]:
        """How many steps each of a batch's horizons looks ahead."""
        return (self.settings.n_step,)

    @property
    def pretrain_updates_left(self) -> int:
        if self.demos is None or self.steps:
            return 0
        return max(0, self.settings.pretrain_updates - self.updates)

    def pretrain(self) -> None:
        self._learn(
            min(self.pretrain_updates_left, self.settings.updates_per_call), only_demos=True
        )

    def start_episodes(self) -> Sequence[int]:
        self._awaiting_outcome = None
        return super().start_episodes()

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
        actions, self._awaiting_outcome = self._awaiting_outcome, None
        self._absorb(actions, step, step.next_frames)

    def learn_if_due(self, steps_before: int) -> None:
        s = self.settings
        if self._store.steps_added >= s.learning_starts:
            periods = self.steps // s.train_freq - steps_before // s.train_freq
            self._updates_due += periods * s.gradient_steps
            while self._updates_due >= s.updates_per_call:
                self._updates_due -= s.updates_per_call
                self._learn(s.updates_per_call)

    def _learn(self, n: int, only_demos: bool = False) -> None:
        s, units = self.settings, self.network.units
        batches = self.replay.sample(s.updates_per_call, self.steps, only_demos)
        if self.curiosity:
            batches = self._with_bonus(batches, n)
        seen = [batches.frames, *(horizon.next_frames for horizon in batches.horizons)]
        unit_before = units.reward.get_state()  # 0 until a reward is seen
        for network in self.networks:
            network.cover(seen, batches.reward)
        if unit_before and units.reward.unit > unit_before:
            self.on_wider_reward_unit(units.reward.unit / unit_before)
        if only_demos:
            units.jitter(batches.frames, s.pretrain_jitter, self._exploring)
        batches = self.before_updates(batches, self._exploring)
        self._learner.start(batches, units.reward.unit, n, just_before=self._follow_schedules)
        self.updates += n

    def _with_bonus(self, batches: Batch, n: int) -> Batch:
        """The first step's bonus stands for that of each step up to a horizon."""
        assert self.curiosity
        *horizons, one_step = batches.horizons
        steps = Transitions(batches.frames, batches.action, batches.reward, one_step.next_frames)
        bonus = self.curiosity.bonus(steps, n)
        for horizon, length in zip(horizons, self.horizons, strict=True):
            horizon.returns[:n] += bonus * sum(self.settings.gamma**k for k in range(length))
        return batches._replace(horizons=tuple(horizons))

    def _follow_schedules(self) -> None:
        """A replay that is refilling shows little of the task, and fast learning would forget."""
        held = self._store.steps_added
        wanted = min(self.steps - held, self._store.capacity, _REFILL_STEPS)
        share = held / wanted if held < wanted else 1.0
        for network in self.networks:
            network.descent.follow_schedule(self.steps, self.updates, share)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"loss": self._learner.loss}

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {
            "replay": self.replay.get_state(with_own_steps=replay),
            "updates_due": self._updates_due,
            "loss": self._learner.loss,
            "learner": self._learner.get_state(),
            "awaiting_outcome": self._awaiting_outcome,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._updates_due, self._learner.loss = state["updates_due"], state["loss"]
        has_same_rows = self.replay.set_state(state["replay"])
        self._learner.set_state(state["learner"], has_same_rows)
        if has_same_rows:
            self._awaiting_outcome = state["awaiting_outcome"]
        else:
            self._forget_episodes()
