"""Deep Q-learning (Mnih et al., 2015), and from demonstrations (Hester et al., 2018)."""

from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import Outcome
from kerasrl.agents.off_policy import OffPolicyAgent
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.errors import SettingsError
from kerasrl.exploration.epsilon_greedy import epsilon_at, epsilon_greedy
from kerasrl.maths.losses import (
    action_value,
    large_margin_loss,
    noise_loss,
    q_learning_target,
    td_loss,
)
from kerasrl.networks.q_network import Network, q_network
from kerasrl.replay.batch import Batch, Horizon
from kerasrl.settings.dqn import DQfDSettings, DQNSettings


class DQN(OffPolicyAgent):
    """Double, dueling, prioritised, n-step DQN for discrete actions.

    `kerasrl config --agent dqn` lists the settings.
    """

    settings: DQNSettings
    settings_class = DQNSettings

    def build_network(self, generator: np.random.Generator) -> Network:
        return q_network(self.layout, int(self.action_space.n), self.settings, generator)

    @property
    def horizons(self) -> tuple[int, ...]:
        s = self.settings
        return (s.n_step, 1) if s.one_step_weight else (s.n_step,)

    def update(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        s, q_of = self.settings, self.network
        online = tf.convert_to_tensor(q_of.online)

        def target(horizon: Horizon) -> tf.Tensor:
            next_frames = horizon.next_frames
            valuing_q = q_of(q_of.target if s.target_network else online, next_frames)
            picking_q = q_of(online, next_frames) if s.double else valuing_q
            return q_learning_target(
                horizon.returns, horizon.discount, picking_q, valuing_q, next_frames.get(MASK)
            )

        targets = [target(horizon) / reward_unit for horizon in batch.horizons]
        with tf.GradientTape() as tape:
            tape.watch(online)
            q, *log_noises = q_of.outputs(online, batch.frames)
            q /= reward_unit
            taken_q = action_value(q, batch.action)
            td_errors = [tf.where(batch.has_target, y - taken_q, 0.0) for y in targets]

            losses, noise = 0.0, 1.0
            if s.noise_weighting:
                # Noise is predicted before the outcome is seen, so dividing by it adds no bias.
                log_noise = action_value(log_noises[0], batch.action)
                losses += noise_loss(log_noise, td_errors[0])
                noise = tf.stop_gradient(tf.exp(tf.nn.relu(log_noise)))
            losses += td_loss(td_errors[0] / noise, s.huber_delta)
            if s.one_step_weight:
                losses += s.one_step_weight * td_loss(td_errors[1] / noise, s.huber_delta)
            if self.demos is not None:
                margin_loss = large_margin_loss(q, batch.action, s.margin, batch.frames.get(MASK))
                losses += s.margin_weight * batch.imitation * margin_loss
            loss = tf.reduce_mean(batch.weight * losses)
            if s.l2_weight:
                loss += s.l2_weight * tf.reduce_sum(tf.square(online))
        q_of.descend(tape.gradient(loss, online))
        return Outcome(td_errors[0] / noise, loss)

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        scores = self.network.online_scores(frames)
        return epsilon_greedy(scores, frames.get(MASK), self.epsilon, generator)

    @property
    def epsilon(self) -> float:
        """The chance of a random action. It is 1 until the first update."""
        return epsilon_at(self.settings, self.steps) if self.updates else 1.0

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"epsilon": self.epsilon}


class DQfD(DQN):
    """DQN that pre-trains on demonstrations, and then keeps them in every batch."""

    settings_class = DQfDSettings

    def __init__(self, env: Any = None, *, demos: Any = None, **settings: Any) -> None:
        if demos is None:
            raise SettingsError(
                "DQfD needs demonstrations: set demos to a file, a shipped name or a "
                "kerasrl.Demonstrations. Without any, use DQN."
            )
        super().__init__(env, demos=demos, **settings)
