"""The on-policy loop: play a rollout, work out its advantages, learn from it and let it go."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.agents.cloning import Cloning
from kerasrl.agents.curiosity import Transitions
from kerasrl.agents.fused import FusedUpdate, updates_that_fit
from kerasrl.agents.reinforcement import ReinforcementAgent
from kerasrl.collection.spaces import Frames, select
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.errors import SettingsError
from kerasrl.exploration.sampling import sample
from kerasrl.maths.returns import advantages
from kerasrl.networks.policies import policy_network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.networks.units import VALUE_GAIN
from kerasrl.replay.rollout import Rollout, Span
from kerasrl.replay.store import NO_TARGET, Store
from kerasrl.settings.on_policy import OnPolicySettings


class Steps(NamedTuple):
    """What an update learns from."""

    frames: dict[str, Any]
    action: Any
    played_by: Any  # the parameters of the policy that took the action
    advantage: Any
    returns: Any  # the value's target


class Report(NamedTuple):
    """What an update reports: its batch's means, which become metrics."""

    loss: Any
    entropy: Any
    approx_kl: Any


class Plan(NamedTuple):
    """How an algorithm uses a rollout."""

    gae_lambda: float
    n_epochs: int = 1
    largest_kl: float = math.inf  # an update that finds the policy this far gone is the last
    has_value: bool = True
    longest_wait: int = 0  # steps for which an open episode is kept back


class OnPolicyAgent(ReinforcementAgent):
    """An algorithm fills in `plan` and `update`."""

    settings: OnPolicySettings

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        s, plan = self.settings, self.plan
        capacity = Rollout.capacity(s.rollout_steps, s.n_envs, s.history, plan.longest_wait)
        self._store = Store(
            self.layout, self.actions, capacity, s.n_envs, s.history, "rollout_steps"
        )
        self.rollout = Rollout(self._store, s.history, plan.longest_wait)
        parts = policy_network(self.windows, self.actions, s, self._initialising, plan.has_value)
        self.network = network = TrainedNetwork(parts, s)
        episodes = self.demonstrated()
        self.cloning = episodes and self._cloning(episodes)

        self._batch_size = min(s.batch_size or s.rollout_size, s.rollout_size)
        self._batches_an_epoch = -(-s.rollout_size // self._batch_size)
        self._fused = FusedUpdate(
            self.update,
            Report((), (), ()),
            network.acting.fetch,
            network.graph.trains_in_xla,
            is_last=lambda report: report.approx_kl > plan.largest_kl,
        )
        self._report = dict.fromkeys(Report._fields, math.nan)

    @property
    @abstractmethod
    def plan(self) -> Plan: ...

    @abstractmethod
    def update(self, batch: Steps, value_unit: tf.Tensor) -> Report:
        """One gradient step. It is traced once, and runs compiled."""

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        return sample(self.network.acting.exploring(frames), self.actions, frames, generator)

    def values(self, observation: Any) -> Any:
        """The expected discounted return from an observation, or an array for a batch."""
        if not self.plan.has_value:
            raise SettingsError("This agent learns no values: it was made with baseline=False.")
        frames, is_batch = self.windows.read(observation, "The call to values")
        values = self.network.acting.run(self.network.parts.outputs[2], frames, is_average=True)
        return values[:, 0] if is_batch else float(values[0, 0])

    def _cloning(self, episodes: Episodes) -> Cloning:
        s = self.settings
        store = Store.of_episodes(episodes, self.layout, self.actions, s.history)
        span = Span.between(store, np.array([0]), store.heads)
        rewards, discounts = store.reward[span.rows], np.float32(s.gamma) * span.goes_on
        returns = advantages(rewards, np.zeros_like(rewards), discounts, span.is_step, 1.0).ravel()
        returns[store.kind == NO_TARGET] = np.nan
        generator = self._initialising
        return Cloning(self.network, self.actions, episodes, store, s, generator, returns)

    @property
    def pretrain_updates_left(self) -> int:
        return self.cloning.updates_left if self.cloning else 0

    def pretrain(self) -> None:
        assert self.cloning
        self.updates += self.cloning.run()

    def learn_if_due(self, steps_before: int) -> None:
        size = self.settings.rollout_size
        if self.steps // size > steps_before // size:
            span = self.rollout.take()
            if span.is_step.any():
                self._learn(self._judged(span))

    def _judged(self, span: Span) -> Steps:
        """The span's steps, with their advantages. Widens the network's units to cover them."""
        s, store, network = self.settings, self._store, self.network
        frames, rewards = store.observations(span.rows.ravel()), store.reward[span.rows]
        played_by, *value = (network.acting.run(x, frames) for x in network.parts.outputs[1:])
        values = value[0].reshape(rewards.shape) if value else np.zeros_like(rewards)
        taken = np.flatnonzero(span.is_step)
        rows = span.rows.ravel()[taken]
        if self.curiosity:
            rewards[span.is_step] += self._bonus(rows)
        discounts = np.float32(s.gamma) * span.goes_on
        advantage = advantages(rewards, values, discounts, span.is_step, self.plan.gae_lambda)
        advantage = advantage[span.is_step]
        returns, frames = advantage + values[span.is_step], select(frames, taken)
        network.cover([frames], returns / VALUE_GAIN)
        advantage /= self._value_unit
        if s.normalize_advantage and len(advantage) > 1:
            advantage = (advantage - advantage.mean()) / (advantage.std() + np.float32(1e-6))
        return Steps(frames, store.action[rows], played_by[taken], advantage, returns)

    def _bonus(self, rows: np.ndarray) -> np.ndarray:
        assert self.curiosity
        store, bonus = self._store, np.zeros(len(rows), np.float32)
        for picks, n in self._calls(len(rows), n_epochs=1):
            now, later = rows[picks], (rows[picks] + store.n_streams) % store.capacity
            frames, next_frames = store.observations(now), store.observations(later)
            batches = Transitions(frames, store.action[now], store.reward[now], next_frames)
            bonus[picks[:n]] = self.curiosity.bonus(batches, n)
        return bonus

    def _learn(self, steps: Steps) -> None:
        network, reports = self.network, []
        network.descent.follow_schedule(self.steps, self.updates)
        for picks, n in self._calls(len(steps.action), self.plan.n_epochs):
            batches = tf.nest.map_structure(lambda x, i=picks: x.take(i, axis=0), steps)
            report, fetched = self._fused(batches, self._value_unit, n)
            network.take_in(fetched, report.loss.mean())
            self.updates += len(report.loss)
            reports.append(report)
            if report.approx_kl[-1] > self.plan.largest_kl:
                break
        means = np.concatenate(reports, axis=1).mean(axis=1).tolist()
        self._report = dict(zip(Report._fields, means, strict=True))

    def _calls(self, n_steps: int, n_epochs: int) -> Iterator[tuple[np.ndarray, int]]:
        """Each call's shuffled indices, [updates, batch], and how many of the updates count.

        Shapes never change, so an epoch's last batch is filled up from its first.
        """
        size = self._batch_size
        shape = (-(-n_steps // size), size)
        epochs = [np.resize(self._sampling.permutation(n_steps), shape) for _ in range(n_epochs)]
        picks = np.concatenate(epochs)
        usual = n_epochs * self._batches_an_epoch
        per_call = updates_that_fit(usual, size * self._store.window_bytes)
        for start in range(0, len(picks), per_call):
            part = picks[start : start + per_call]
            yield np.resize(part, (per_call, size)), len(part)

    @property
    def _value_unit(self) -> float:
        """The usual size of a return."""
        return VALUE_GAIN * self.network.units.reward.unit

    def metrics(self) -> dict[str, float]:
        metrics = super().metrics() | self._report
        if self.cloning:
            metrics["validation_loss"] = self.cloning.metrics()["validation_loss"]
        return metrics

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {
            "rollout": self.rollout.get_state() if replay else None,
            "cloning": self.cloning and self.cloning.get_state(),
            "sampling": self._sampling.bit_generator.state,
            "report": self._report,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._sampling.bit_generator.state, self._report = state["sampling"], state["report"]
        if self.cloning:
            self.cloning.set_state(state["cloning"])
        if not self.rollout.set_state(state["rollout"]):
            self._forget_episodes()
