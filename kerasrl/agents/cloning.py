"""Fits a policy to demonstrated actions, until held-out episodes stop gaining from it."""

import math
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import FusedUpdate, updates_that_fit
from kerasrl.collection.controls import AnyActions
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.exploration.sampling import distribution
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.networks.units import VALUE_GAIN
from kerasrl.replay.store import Store
from kerasrl.settings.on_policy import PolicySettings

_UPDATES_A_CHECK, _BATCH_SIZE, _MOST_CHECKED = 100, 128, 2_048
# A share of each label is spread over the other actions. Otherwise they would never be tried
# again, and overconfidence would end the cloning while the policy still improved.
_DOUBT = 0.05


class Shown(NamedTuple):
    frames: dict[str, Any]
    action: Any
    returns: Any  # discounted; NaN where unknown


class Loss(NamedTuple):
    loss: Any


class Cloning:
    """A network with a value learns the demonstrations' `returns` too, one for each store row."""

    def __init__(
        self,
        network: TrainedNetwork,
        actions: AnyActions,
        episodes: Episodes,
        store: Store,
        settings: PolicySettings,
        generator: np.random.Generator,
        returns: np.ndarray | None = None,
    ) -> None:
        self._network, self._actions, self._store = network, actions, store
        self._settings, self._generator = settings, generator
        self._returns = np.full(store.capacity, np.nan, np.float32) if returns is None else returns
        n, share = len(episodes.lengths), settings.validation_fraction
        n_held = min(max(round(share * n), math.ceil(share)), n - 1)
        is_held = np.repeat(generator.permutation(n) < n_held, episodes.lengths)
        self.training_rows = episodes.step_rows[~is_held]
        self.validation_rows = generator.permutation(episodes.step_rows[is_held])[:_MOST_CHECKED]

        self._batch_size = settings.batch_size or _BATCH_SIZE
        self._per_call = updates_that_fit(_UPDATES_A_CHECK, self._batch_size * store.window_bytes)
        in_xla = network.graph.trains_in_xla
        self._fused = FusedUpdate(self._update, Loss(()), network.acting.fetch, in_xla)
        self._updates = self._best_at = 0
        self._best: np.ndarray | None = None
        self._new_optimizer, self._is_over = network.descent.get_state(), False
        self._losses = {"loss": math.nan, "validation_loss": math.nan, "best": math.inf}

    @property
    def updates_left(self) -> int:
        """At the most."""
        return 0 if self._is_over else self._settings.pretrain_updates - self._updates

    def run(self) -> int:
        """One call's updates. Returns how many they were."""
        network, s, n = self._network, self._settings, min(self.updates_left, self._per_call)
        if not self._updates:
            rows = self._generator.permutation(self.training_rows)[:_MOST_CHECKED]
            returns = np.nan_to_num(self._returns[rows])
            network.cover([self._store.observations(rows)], returns / VALUE_GAIN)
        rows = self._generator.choice(self.training_rows, (self._per_call, self._batch_size))
        batches = self._shown(rows)
        network.units.jitter(batches.frames, s.pretrain_jitter, self._generator)
        network.descent.follow_schedule(0, self._updates)
        outcome, fetched = self._fused(batches, VALUE_GAIN * network.units.reward.unit, n)
        self._losses["loss"] = float(outcome.loss.mean())
        network.take_in(fetched, self._losses["loss"])
        before, self._updates = self._updates, self._updates + n
        if self._updates // _UPDATES_A_CHECK > before // _UPDATES_A_CHECK or not self.updates_left:
            self._check()
        return n

    def _shown(self, rows: np.ndarray) -> Shown:
        return Shown(self._store.observations(rows), self._store.action[rows], self._returns[rows])

    def _update(self, batch: Shown, value_unit: tf.Tensor) -> Loss:
        network, online = self._network, tf.convert_to_tensor(self._network.online)
        with tf.GradientTape() as tape:
            tape.watch(online)
            outputs, values = network.parts.outputs[1:], network.graph.values(online)
            (parameters, *value), penalty = network.in_training(outputs, values, batch.frames)
            loss = total = self._loss(parameters, batch)
            if value:
                error = tf.where(tf.math.is_nan(batch.returns), 0.0, batch.returns - value[0][:, 0])
                total += tf.reduce_mean(tf.square(error / value_unit))
            total += penalty
        network.descend(tape.gradient(total, online))
        return Loss(loss)

    def _loss(self, parameters: Any, batch: Shown) -> tf.Tensor:
        policy = distribution(parameters, self._actions, batch.frames)
        return tf.reduce_mean(policy.cloning_loss(batch.action, _DOUBT))

    def _check(self) -> None:
        """With nothing held out, the latest weights are the best."""
        network, loss = self._network, -float(self._updates)
        if len(self.validation_rows):
            held = self._shown(self.validation_rows)
            parameters = network.acting.run(network.parts.outputs[1], held.frames, is_average=True)
            loss = self._losses["validation_loss"] = float(self._loss(parameters, held))
        if loss < self._losses["best"]:
            self._losses["best"], self._best_at = loss, self._updates
            self._best = np.array(network.average.numpy())
        if self._updates - self._best_at >= self._settings.patience or not self.updates_left:
            network.start_again_from(self._best, self._new_optimizer)
            self._best, self._is_over = None, True
            if len(self.validation_rows):
                self._losses["validation_loss"] = self._losses["best"]

    def metrics(self) -> dict[str, float]:
        return {name: self._losses[name] for name in ("loss", "validation_loss")}

    def get_state(self) -> dict[str, Any]:
        return {
            "progress": [self._updates, self._best_at, self._is_over],
            "best": self._best,
            "losses": self._losses,
            "generator": self._generator.bit_generator.state,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self._updates, self._best_at, self._is_over = state["progress"]
        self._best, self._losses = state["best"], state["losses"]
        self._generator.bit_generator.state = state["generator"]
