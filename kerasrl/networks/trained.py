"""A network in training: its online, target and averaged weights, its optimiser and its units."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import Frames
from kerasrl.errors import NonFiniteError, SettingsError
from kerasrl.networks.acting import CompiledActing, NumpyActing
from kerasrl.networks.descent import Descent
from kerasrl.networks.graph import Graph
from kerasrl.networks.network import Network
from kerasrl.networks.units import Units
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.off_policy import OffPolicySettings

# Early on, the average covers only the latest tenth of the updates.
_AVERAGE_WARM_UP = 10.0


class TrainedNetwork:
    """One Keras model serves all three sets of weights. Its own variables show the average."""

    def __init__(self, network: Network, settings: AgentSettings, with_target: bool = True) -> None:
        """Only off-policy settings give a target. A copy that isn't kept is `online` itself."""
        self.parts, self._settings, self.graph = network, settings, Graph(network)
        flat = self.graph.flat
        self.units = Units(network, flat)
        initial = flat.read()
        self.online = keras.Variable(initial.copy(), dtype="float32", name="online")
        self.target = self.average = self.online
        self._copies = {"online": self.online}
        if with_target and isinstance(settings, OffPolicySettings) and settings.target_network:
            self.target = self._copies["target"] = tf.Variable(initial.copy(), trainable=False)
            updates_a_step = settings.gradient_steps / settings.train_freq
            self._target_period = max(1, round(settings.target_update_interval * updates_a_step))
            self._tau = settings.tau
        if settings.average_rate < 1:
            self.average = self._copies["average"] = tf.Variable(initial.copy(), trainable=False)
        self.descent = Descent(self.online, flat, settings)
        self.is_model_stale = True
        self._statistics: dict[int, tf.Tensor] = {}

        self.wait: Callable[[], object] = lambda: None  # returns once no update is running
        self.acting: NumpyActing | CompiledActing
        try:
            self.acting = NumpyActing(self.graph, self.average, self.online)
        except NotImplementedError:
            self.acting = CompiledActing(self.graph, self.online, lambda: self.model)

    @property
    def learns_aside(self) -> bool:
        """Whether updates are slow, and exploring can go on while one runs."""
        return isinstance(self.acting, CompiledActing) and not self.graph.trains_in_xla

    def __call__(
        self, weights: tf.Tensor, frames: Mapping[str, Any], noise: Mapping[str, Any] = {}
    ) -> tf.Tensor:
        """The model's output under these flat weights."""
        return self.graph.run(self.parts.outputs[:1], self.graph.values(weights, noise), frames)[0]

    def in_training(
        self, outputs: list[Any], values: Mapping[int, Any], frames: Mapping[str, Any]
    ) -> tuple[list[tf.Tensor], Any]:
        """The pass that `descend` follows. Returns the outputs, and the layers' own losses."""
        results, penalty, self._statistics = self.graph.train(outputs, values, frames)
        return results, penalty

    def descend(self, gradient: tf.Tensor) -> None:
        """One optimiser step, and what follows it. Runs inside the compiled update."""
        self.graph.in_xla(self._descend)(gradient, self._statistics)
        if self.target is not self.online:
            follow = self.graph.in_xla(lambda: _approach(self.target, self.online.value, self._tau))
            every(self._target_period, self.descent.count, follow)

    def _descend(self, gradient: tf.Tensor, statistics: dict[int, tf.Tensor]) -> None:
        s, flat = self._settings, self.graph.flat
        self.descent.step(gradient)
        constrained = [variable for variable in self.graph.learnt if variable.constraint]
        if statistics or constrained:
            values = flat.split(self.online) | statistics
            values |= {id(v): v.constraint(values[id(v)]) for v in constrained}
            self.online.assign(flat.join(values))
        online, count = self.online.value, self.descent.count
        if self.average is not self.online:
            warm_up = _AVERAGE_WARM_UP / (_AVERAGE_WARM_UP - 1 + tf.cast(count, tf.float32))
            _approach(self.average, online, tf.maximum(s.average_rate, warm_up))

    def take_in(self, fetched: np.ndarray, loss: float) -> None:
        """Acts from now on with what `acting.fetch` gave after some updates."""
        if not (np.isfinite(loss) and np.isfinite(fetched).all()):
            raise NonFiniteError(
                f"The loss or the weights stopped being finite after {int(self.descent.count):,} "
                f"updates. Is learning_rate={self.descent.rate} too high, or an observation or "
                "reward too large for float32?"
            )
        self.acting.adopt(fetched)
        self.is_model_stale = True

    def cover(self, seen: Sequence[Frames], rewards: np.ndarray) -> None:
        """Widens the units to cover these data, keeping what was learnt."""
        factors = self.units.cover(seen, rewards)
        if factors is not None:
            self.wait()
            self.units.write()
            for weights in self._copies.values():
                weights.assign(weights.numpy() * factors)
            self.descent.rescale(factors)
            self.refresh()

    def start_again_from(self, weights: Any, first_optimizer_state: list[np.ndarray]) -> None:
        for copy in self._copies.values():
            copy.assign(weights)
        self.descent.start_again(first_optimizer_state)
        self.refresh()

    def refresh(self) -> None:
        """Brings acting and the model up to the weights as they now are."""
        self.wait()
        self.acting.refresh()
        self.is_model_stale = True

    @property
    def model(self) -> keras.Model:
        self.wait()
        if self.is_model_stale:
            self.graph.shown.write(self.graph.with_folded(self.average).numpy())
            self.is_model_stale = False
        return self.parts.model

    def get_state(self) -> dict[str, Any]:
        self.wait()
        weights = {name: copy.numpy() for name, copy in self._copies.items()}
        if not np.isfinite(online := weights["online"]).all():
            raise NonFiniteError("This agent's weights aren't finite, so it isn't saved.")
        return {
            # A copy that is left out is loaded as the online weights.
            "weights": {k: w for k, w in weights.items() if w is online or (w != online).any()},
            "shared": [np.asarray(variable.numpy()) for variable in self.graph.shared],
            "acting": self.acting.get_state(),
            "optimizer": self.descent.get_state(),
            "units": self.units.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        shapes = [x.shape for x in (state["weights"]["online"], *state["shared"])]
        if shapes != [tuple(x.shape) for x in (self.online, *self.graph.shared)]:
            raise SettingsError("The network's layers aren't those that the checkpoint holds.")
        for name, weights in self._copies.items():
            weights.assign(state["weights"].get(name, state["weights"]["online"]))
        for variable, value in zip(self.graph.shared, state["shared"], strict=True):
            variable.assign(value)
        self.descent.set_state(state["optimizer"])
        self.units.set_state(state["units"])
        self.acting.set_state(state["acting"])
        self.is_model_stale = True


def every(period: int, count: tf.Tensor, action: Callable[[], None]) -> None:
    """Inside an update, acts when `count` is a multiple of `period`."""
    if period == 1:
        action()
    else:
        tf.cond(count % period == 0, action, lambda: None)


def _approach(follower: tf.Variable, leader: tf.Tensor, rate: Any) -> None:
    """In this form a rate of 1 copies exactly."""
    follower.assign((1.0 - rate) * follower + rate * leader)
