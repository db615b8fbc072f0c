"""Soft actor-critic, with a tuned temperature (Haarnoja et al., 2018)."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.actor_critic import ActorCritic
from kerasrl.collection.spaces import Frames
from kerasrl.exploration.sampling import sample
from kerasrl.maths.distributions import squashed_gaussian
from kerasrl.settings.actor_critic import SACSettings

_FIRST_TEMPERATURE = 0.2  # in reward units
_TEMPERATURE_RATE = 3e-3
_LOG_TEMPERATURES = (-16.0, 8.0)  # an entropy that can't be reached mustn't overflow it


class SAC(ActorCritic):
    """A stochastic actor that is paid for its entropy, and twin critics, for continuous actions.

    `kerasrl config --agent sac` lists the settings.
    """

    settings: SACSettings
    settings_class = SACSettings
    acting_network_has_target = False

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        self._log_temperature = tf.Variable(math.log(_FIRST_TEMPERATURE), trainable=False)

    @property
    def temperature(self) -> Any:
        """In reward units."""
        given = self.settings.ent_coef
        return tf.exp(self._log_temperature) if given == "auto" else given

    def next_value(self, frames: Any, noise: tf.Tensor, reward_unit: tf.Tensor) -> tf.Tensor:
        action, log_prob = squashed_gaussian(self.actor_output(self.network.online, frames), noise)
        q = self.lowest_q(self.critic.target, frames, action) / reward_unit
        return q - self.temperature * log_prob

    def propose(self, parameters: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        action, log_prob = squashed_gaussian(parameters, noise)
        cost = self.temperature * log_prob
        if self.settings.ent_coef == "auto":
            self._tune(entropy=-tf.reduce_mean(log_prob))
        return action, cost

    def _tune(self, entropy: tf.Tensor) -> None:
        (size,), wanted = self.actions.shape, self.settings.target_entropy
        lack = ((-size if wanted == "auto" else wanted) - entropy) / size
        tuned = self._log_temperature + _TEMPERATURE_RATE * tf.clip_by_value(lack, -1.0, 1.0)
        self._log_temperature.assign(tf.clip_by_value(tuned, *_LOG_TEMPERATURES))

    def on_wider_reward_unit(self, growth: float) -> None:
        self._log_temperature.assign_sub(math.log(growth))

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        if not self.updates:
            return self.random_actions(frames, generator)
        return np.tanh(sample(self.network.acting.exploring(frames), self.actions, {}, generator))

    def metrics(self) -> dict[str, float]:
        self.network.wait()
        return super().metrics() | {"temperature": float(self.temperature)}

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {"log_temperature": float(self._log_temperature)}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._log_temperature.assign(state["log_temperature"])
