"""Deterministic policy gradients (Lillicrap et al., 2016), and TD3 (Fujimoto et al., 2018)."""

from typing import Any, ClassVar

import numpy as np
import tensorflow as tf

from kerasrl.agents.actor_critic import ActorCritic
from kerasrl.collection.spaces import Frames
from kerasrl.exploration.action_noise import ActionExplorer
from kerasrl.replay.batch import Batch
from kerasrl.settings.actor_critic import DDPGSettings, TD3Settings

# Far out, tanh is flat and the actor would never come back, so going past here has a cost.
_SATURATION, _SATURATION_COST = 2.5, 0.01


class DDPG(ActorCritic):
    """A deterministic actor and one critic, for continuous actions.

    `kerasrl config --agent ddpg` lists the settings.
    """

    settings: DDPGSettings
    settings_class: ClassVar[type[DDPGSettings]] = DDPGSettings

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        self.explorer = ActionExplorer(self.network, self.actions.shape[0], self.settings)

    def next_value(self, frames: Any, noise: tf.Tensor, reward_unit: tf.Tensor) -> tf.Tensor:
        s, action = self.settings, tf.tanh(self.actor_output(self.network.target, frames))
        if s.target_policy_noise:
            limit = s.target_noise_clip
            action += tf.clip_by_value(s.target_policy_noise * noise, -limit, limit)
            action = tf.clip_by_value(action, -1.0, 1.0)
        return self.lowest_q(self.critic.target, frames, action) / reward_unit

    def propose(self, parameters: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        excess = tf.square(tf.nn.relu(tf.abs(parameters) - _SATURATION))
        return tf.tanh(parameters), _SATURATION_COST * tf.reduce_sum(excess, axis=1)

    def before_updates(self, batches: Batch, generator: np.random.Generator) -> Batch:
        self.explorer.adapt(batches.frames, generator)
        return super().before_updates(batches, generator)

    def before_acting(self, frames: Frames, generator: np.random.Generator) -> Frames:
        return self.explorer.with_noise(frames, self.tally.lengths, generator)

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        choose = self.explorer.choose if self.updates else self.random_actions
        return choose(frames, generator)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | self.explorer.metrics()

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {"explorer": self.explorer.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.explorer.set_state(state["explorer"])


class TD3(DDPG):
    """DDPG with twin critics, noise on the target's action, and a delayed actor.

    `kerasrl config --agent td3` lists the settings.
    """

    settings_class = TD3Settings
