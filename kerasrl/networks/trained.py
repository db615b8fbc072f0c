"""A network in training: its online, target and averaged weights, its optimiser and its units."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import Frames, Layout
from kerasrl.errors import NonFiniteError
from kerasrl.networks.flat import FlatLayout
from kerasrl.networks.inference import NumpyModel
from kerasrl.networks.q_network import Network
from kerasrl.networks.units import Units
from kerasrl.settings.agent import OffPolicySettings

# Early on, the average covers only the latest tenth of the updates.
_AVERAGE_WARM_UP = 10.0


class TrainedNetwork:
    """One Keras model serves all three sets of weights. Its own variables show the average."""

    def __init__(self, network: Network, layout: Layout, settings: OffPolicySettings) -> None:
        self._model, self._layout, self._settings = network.model, layout, settings
        self._in_training = network.in_training
        self._flat = FlatLayout(network.in_training)
        self.units = Units(network, self._flat)

        initial = self._flat.read()
        self.online = keras.Variable(initial.copy(), dtype="float32", name="online")
        self.target = tf.Variable(initial.copy(), trainable=False)
        self.average = tf.Variable(initial.copy(), trainable=False)
        self._on_host = self.acting_weights().numpy().copy()
        self._optimizer = keras.optimizers.Adam(
            settings.learning_rate, weight_decay=settings.weight_decay or None, name="adam"
        )
        self._optimizer.build([self.online])
        updates_a_step = settings.gradient_steps / settings.train_freq
        self._target_period = max(1, round(settings.target_update_interval * updates_a_step))
        self._refresh()

    def __call__(self, weights: tf.Tensor, frames: dict[str, tf.Tensor]) -> tf.Tensor:
        """The model's output under these flat weights."""
        return self.outputs(weights, frames)[0]

    def outputs(self, weights: tf.Tensor, frames: dict[str, tf.Tensor]) -> list[tf.Tensor]:
        """That, and then those that only training needs."""
        outputs, _ = self._in_training.stateless_call(
            self._flat.tensors(weights),
            self._in_training.non_trainable_variables,
            self._layout.nest(frames),
        )
        return keras.tree.flatten(outputs)

    def descend(self, gradient: tf.Tensor) -> None:
        """One optimiser step, and what follows it. Runs inside the compiled update."""
        s = self._settings
        self._optimizer.apply([tf.clip_by_norm(gradient, s.max_grad_norm)], [self.online])
        online, count = self.online.value, self._optimizer.iterations.value
        if s.target_network:
            _approach(self.target, online, tf.where(count % self._target_period == 0, s.tau, 0.0))
        warm_up = _AVERAGE_WARM_UP / (_AVERAGE_WARM_UP - 1 + tf.cast(count, tf.float32))
        _approach(self.average, online, tf.maximum(s.average_rate, warm_up))

    def acting_weights(self) -> tf.Tensor:
        """The average, which plays best, and the online weights, whose jitter helps to explore."""
        return tf.stack([self.average, self.online.value])

    def adopt(self, acting_weights: np.ndarray) -> None:
        """Acts with these, which a compiled call returned, from now on."""
        self._on_host[:] = acting_weights
        self._is_model_stale = True

    def cover(self, seen: Sequence[Frames], rewards: np.ndarray) -> None:
        """Widens the units to cover these data, keeping what was learnt."""
        factors = self.units.cover(seen, rewards)
        if factors is not None:
            for weights in (self.online, self.target, self.average):
                weights.assign(weights.numpy() * factors)
            self._refresh()

    @property
    def model(self) -> keras.Model:
        if self._is_model_stale:
            self._flat.write(self._on_host[0])
            self._is_model_stale = False
        return self._model

    def _refresh(self) -> None:
        self.adopt(self.acting_weights().numpy())
        self.scores, self.online_scores = (
            NumpyModel(self._model, self._layout, self._flat.views(row)) for row in self._on_host
        )

    def get_state(self) -> dict[str, Any]:
        weights = {name: getattr(self, name).numpy() for name in ("online", "target", "average")}
        if not np.isfinite(weights["online"]).all():
            raise NonFiniteError("This agent's weights aren't finite, so it isn't saved.")
        slots = [np.asarray(variable.numpy()) for variable in self._optimizer.variables]
        return {"weights": weights, "optimizer": slots, "units": self.units.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        for name in ("online", "target", "average"):
            getattr(self, name).assign(state["weights"][name])
        for variable, value in zip(self._optimizer.variables, state["optimizer"], strict=True):
            variable.assign(value)
        self._optimizer.learning_rate = self._settings.learning_rate  # it may be overridden
        self.units.set_state(state["units"])
        self._refresh()


def _approach(follower: tf.Variable, leader: tf.Tensor, rate: tf.Tensor) -> None:
    """In this form a rate of 1 copies exactly, and one of 0 changes nothing."""
    follower.assign((1.0 - rate) * follower + rate * leader)
