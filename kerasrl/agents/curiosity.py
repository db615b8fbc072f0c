"""Curiosity: a bonus for steps whose outcome is hard to foresee (Pathak et al., 2017)."""

import math
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import FusedUpdate
from kerasrl.collection.controls import AnyActions, Controls
from kerasrl.collection.history import WindowLayout
from kerasrl.collection.spaces import MASK
from kerasrl.maths.distributions import Categorical
from kerasrl.networks.dynamics import DynamicsHead, dynamics_network
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.reinforcement import ReinforcementSettings

_FORWARD_SHARE = 0.2  # of the loss; the inverse model has the rest
_DEVIATION_STEPS = 50_000  # that the running deviation remembers
_OWN_SETTINGS = {
    "optimizer": "adam",
    "learning_rate": 1e-3,
    "learning_rate_schedule": "constant",
    "weight_decay": 0.0,
    "average_rate": 1.0,
}


class Transitions(NamedTuple):
    frames: dict[str, Any]
    action: Any
    reward: Any
    next_frames: dict[str, Any]


class Surprise(NamedTuple):
    error: Any  # [batch], the forward model's, before the update
    loss: Any


class Curiosity:
    """An inverse model learns features that show which action was taken. A forward model predicts
    the next ones, and its error is the bonus.
    """

    def __init__(
        self,
        layout: WindowLayout,
        actions: AnyActions,
        settings: ReinforcementSettings,
        generator: np.random.Generator,
    ) -> None:
        self._actions, self._size = actions, settings.curiosity
        s = settings.model_copy(update=_OWN_SETTINGS)
        parts = dynamics_network(layout, math.prod(actions.shape), s, generator)
        self._network = TrainedNetwork(parts, s, with_target=False)
        self._fused: FusedUpdate | None = None
        self._mean_square, self._seen = 0.0, 0

    def bonus(self, batches: Transitions, n: int) -> np.ndarray:
        """Learns from the first `n` batches. Returns their bonuses, [n, batch], as rewards."""
        network = self._network
        frames, next_frames = (
            {name: x for name, x in side.items() if name != MASK}
            for side in (batches.frames, batches.next_frames)
        )
        network.cover([frames, next_frames], batches.reward)
        if self._fused is None:
            shapes = Surprise(batches.reward.shape[1:], ())
            in_xla = network.graph.trains_in_xla
            self._fused = FusedUpdate(self._update, shapes, network.acting.fetch, in_xla)
        batches = batches._replace(frames=frames, next_frames=next_frames)
        (errors, losses), fetched = self._fused(batches, 1.0, n)
        network.take_in(fetched, losses.mean())

        self._seen = min(self._seen + errors.size, max(_DEVIATION_STEPS, errors.size))
        self._mean_square += (
            (float(np.mean(errors**2)) - self._mean_square) * errors.size / self._seen
        )
        deviation = math.sqrt(self._mean_square) or 1.0
        return errors * np.float32(self._size * network.units.reward.unit / deviation)

    def _update(self, batch: Transitions, _: tf.Tensor) -> Surprise:
        network, online = self._network, tf.convert_to_tensor(self._network.online)
        head = network.parts.head
        assert isinstance(head, DynamicsHead)
        both = {k: tf.concat([x, batch.next_frames[k]], 0) for k, x in batch.frames.items()}
        action = batch.action
        if not isinstance(self._actions, Controls):
            action = tf.reshape(tf.one_hot(action, self._actions.shape[-1]), (action.shape[0], -1))
        with tf.GradientTape() as tape:
            tape.watch(online)
            values = network.graph.values(online)
            (features,), penalty = network.in_training(network.parts.outputs, values, both)
            before, after = tf.split(features, 2)
            inverse_loss = self._inverse_loss(head.inverse(values, before, after), batch.action)
            # Were the forward model to shape the features, it would make them constant.
            before, after = tf.stop_gradient(before), tf.stop_gradient(after)
            error = tf.reduce_mean(tf.square(head.forward(values, before, action) - after), axis=1)
            losses = _FORWARD_SHARE * error + (1 - _FORWARD_SHARE) * inverse_loss
            loss = tf.reduce_mean(losses) + penalty
        network.descend(tape.gradient(loss, online))
        return Surprise(error, loss)

    def _inverse_loss(self, guess: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        if isinstance(self._actions, Controls):
            return tf.reduce_mean(tf.square(guess - action), axis=1)
        return -Categorical(tf.reshape(guess, (-1, *self._actions.shape))).log_prob(action)

    def get_state(self) -> dict[str, Any]:
        return {"network": self._network.get_state(), "deviation": [self._mean_square, self._seen]}

    def set_state(self, state: dict[str, Any]) -> None:
        self._network.set_state(state["network"])
        self._mean_square, self._seen = state["deviation"]
