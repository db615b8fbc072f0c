"""Deep Q-learning (Mnih et al., 2015), and from demonstrations (Hester et al., 2018)."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import Outcome
from kerasrl.agents.off_policy import OffPolicyAgent
from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.exploration.epsilon_greedy import epsilon_at
from kerasrl.exploration.value_explorer import ValueExplorer
from kerasrl.maths.losses import (
    action_value,
    large_margin_loss,
    noise_loss,
    q_learning_target,
    td_loss,
)
from kerasrl.networks.builder import Builder
from kerasrl.networks.heads import Head
from kerasrl.networks.network import Network
from kerasrl.networks.q_network import q_network
from kerasrl.replay.batch import Batch, Horizon
from kerasrl.settings.dqn import DQfDSettings, DQNSettings


class Errors(NamedTuple):
    """How far the online network is from its targets, in reward units."""

    q: tf.Tensor  # [batch, actions]
    td_error: tf.Tensor  # [batch]
    losses: list[tf.Tensor]  # [batch], for each horizon
    penalty: Any  # from the layers' own regularisers


class DQN(OffPolicyAgent):
    """Double, dueling, prioritised, n-step DQN for discrete actions.

    `kerasrl config --agent dqn` lists the settings.
    """

    settings: DQNSettings
    actions: Actions
    settings_class: ClassVar[type[DQNSettings]] = DQNSettings

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        self.explorer = ValueExplorer(self.network, self.actions, self.settings)

    def build_network(self, generator: np.random.Generator) -> Network:
        return q_network(self.windows, self.actions, self.settings, generator, self.build_head)

    def build_head(self, build: Builder, width: int, n_scores: int) -> Head:
        """The last layers, from `width` features to a score for each action."""
        return Head(build, n_scores, self.settings.dueling)

    @property
    def horizons(self) -> tuple[int, ...]:
        s = self.settings
        return (s.n_step, 1) if s.one_step_weight else (s.n_step,)

    def update(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        s, online = self.settings, tf.convert_to_tensor(self.network.online)
        targets = [self.target(horizon, batch.draws, reward_unit) for horizon in batch.horizons]
        with tf.GradientTape() as tape:
            tape.watch(online)
            q, td_error, (losses, *one_step), penalty = self.errors(
                online, batch, targets, reward_unit
            )
            if s.one_step_weight:
                losses += s.one_step_weight * one_step[0]
            if self.demos is not None:
                margin_loss = large_margin_loss(
                    q, batch.action, s.margin, self.allowed(batch.frames)
                )
                losses += s.margin_weight * batch.imitation * margin_loss
            loss = tf.reduce_mean(batch.weight * losses) + penalty
            if s.l2_weight:
                loss += s.l2_weight * tf.reduce_sum(tf.square(online))
        self.network.descend(tape.gradient(loss, online))
        return Outcome(td_error, loss)

    def target(self, horizon: Horizon, draws: dict[str, Any], reward_unit: tf.Tensor) -> tf.Tensor:
        q_of, next_frames = self.network, horizon.next_frames
        picking_q = valuing_q = q_of(q_of.target, next_frames, draws["target"])
        if self.settings.double:
            picking_q = q_of(q_of.online, next_frames, draws["online"])
        allowed = self.allowed(next_frames)
        y = q_learning_target(horizon.returns, horizon.discount, picking_q, valuing_q, allowed)
        return y / reward_unit

    def errors(
        self, online: tf.Tensor, batch: Batch, targets: list[tf.Tensor], reward_unit: tf.Tensor
    ) -> Errors:
        s, network = self.settings, self.network
        values = network.graph.values(online, batch.draws["online"])
        (q, *log_noises), penalty = network.in_training(network.parts.outputs, values, batch.frames)
        q /= reward_unit
        taken_q = action_value(q, batch.action)
        td_errors = [tf.where(batch.has_target, y - taken_q, 0.0) for y in targets]
        misfit, noise = 0.0, 1.0
        if s.noise_weighting:
            # Noise is predicted before the outcome is seen, so dividing by it adds no bias.
            log_noise = action_value(log_noises[-1], batch.action)
            misfit = noise_loss(log_noise, td_errors[0])
            noise = tf.stop_gradient(tf.exp(tf.nn.relu(log_noise)))
        losses = [td_loss(error / noise, s.huber_delta) for error in td_errors]
        return Errors(q, td_errors[0] / noise, [misfit + losses[0], *losses[1:]], penalty)

    def allowed(self, frames: dict[str, tf.Tensor]) -> Any:
        return self.actions.allowed(frames.get(MASK), tf.gather)

    def draws(self, n: int, generator: np.random.Generator) -> dict[str, Any]:
        return self.explorer.draws(n, generator)

    def before_updates(self, batches: Batch, generator: np.random.Generator) -> Batch:
        self.explorer.adapt(batches.frames, generator)
        return batches._replace(draws=self.draws(len(batches.action), generator))

    def before_acting(self, frames: Frames, generator: np.random.Generator) -> Frames:
        return self.explorer.with_noise(frames, self.tally.lengths, generator)

    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        return self.explorer.choose(frames, self.epsilon, generator)

    @property
    def epsilon(self) -> float:
        """The chance of a random action. It is 1 until the first update."""
        return epsilon_at(self.settings, self.steps) if self.updates else 1.0

    def q_values(self, observation: Any) -> np.ndarray:
        """Each action's expected discounted return, in the environment's own rewards.

        Returns [actions] for one observation, and [batch, actions] for a batch.
        """
        frames, is_batch = self.windows.read(observation, "The call to q_values")
        q = self.without_padding(self.scores(frames))
        return q if is_batch else q[0]

    def without_padding(self, values: np.ndarray) -> np.ndarray:
        padding = self.actions.padding
        return values if padding is None else np.where(padding, -np.inf, values)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"epsilon": self.epsilon} | self.explorer.metrics()

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {"explorer": self.explorer.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.explorer.set_state(state["explorer"])


class DQfD(DQN):
    """DQN that pre-trains on demonstrations, and then keeps them in every batch."""

    settings_class = DQfDSettings
