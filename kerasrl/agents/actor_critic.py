"""What DDPG, TD3 and SAC share: critics that learn values, and an actor that climbs them."""

from abc import abstractmethod
from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.fused import Outcome
from kerasrl.agents.off_policy import OffPolicyAgent
from kerasrl.collection.controls import Controls
from kerasrl.collection.spaces import Frames, conform
from kerasrl.errors import EnvError
from kerasrl.maths.losses import td_loss
from kerasrl.maths.schedules import linear
from kerasrl.networks.network import Network
from kerasrl.networks.policies import ACTION, actor_network, critic_network
from kerasrl.networks.trained import TrainedNetwork, every
from kerasrl.replay.batch import Batch
from kerasrl.settings.actor_critic import ActorCriticSettings


class ActorCritic(OffPolicyAgent):
    """`network` is the actor. In an update, values are in reward units and actions in [-1, 1]."""

    settings: ActorCriticSettings
    actions: Controls

    def __init__(self, env: Any = None, **settings: Any) -> None:
        super().__init__(env, **settings)
        s = self.settings
        if s.critic_learning_rate is not None:
            s = s.model_copy(update={"learning_rate": s.critic_learning_rate})
        parts = critic_network(self.windows, self.actions, s, self._initialising)
        self.critic = TrainedNetwork(parts, s)
        self.critic.wait = lambda: self.network.wait()
        self.networks.append(self.critic)

    @abstractmethod
    def next_value(self, frames: Any, noise: tf.Tensor, reward_unit: tf.Tensor) -> tf.Tensor:
        """What the critics bootstrap from, [batch]."""

    @abstractmethod
    def propose(self, parameters: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The action that the actor's output stands for, and a cost of its own, [batch]."""

    def build_network(self, generator: np.random.Generator) -> Network:
        return actor_network(self.windows, self.actions, self.settings, generator)

    def update(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        outcome = self.update_critics(batch, reward_unit)
        every(
            self.settings.policy_delay,
            self.critic.descent.count,
            lambda: self.update_actor(batch, reward_unit),
        )
        return outcome

    def update_critics(self, batch: Batch, reward_unit: tf.Tensor) -> Outcome:
        critic, (horizon,) = self.critic, batch.horizons
        target = horizon.returns / reward_unit
        if self.settings.gamma:
            noise = batch.draws["next_noise"]
            target += horizon.discount * self.next_value(horizon.next_frames, noise, reward_unit)
        online = tf.convert_to_tensor(critic.online)
        with tf.GradientTape() as tape:
            tape.watch(online)
            inputs, values = batch.frames | {ACTION: batch.action}, critic.graph.values(online)
            (q,), penalty = critic.in_training(critic.parts.outputs, values, inputs)
            q /= reward_unit
            errors = tf.where(batch.has_target[:, None], target[:, None] - q, 0.0)
            loss = tf.reduce_mean(batch.weight[:, None] * td_loss(errors)) + penalty
        critic.descend(tape.gradient(loss, online))
        return Outcome(tf.reduce_mean(errors, axis=1), loss)

    def update_actor(self, batch: Batch, reward_unit: tf.Tensor) -> None:
        actor, online = self.network, tf.convert_to_tensor(self.network.online)
        with tf.GradientTape() as tape:
            tape.watch(online)
            values = actor.graph.values(online)
            (parameters,), penalty = actor.in_training(
                actor.parts.outputs[1:], values, batch.frames
            )
            action, cost = self.propose(parameters, batch.draws["noise"])
            q = self.lowest_q(self.critic.online, batch.frames, action) / reward_unit
            losses = cost - q
            if self.demos is not None:
                practice = batch.draws["practice"]
                gap = tf.reduce_mean(tf.square(action - batch.action), axis=1)
                losses = cost - practice * q + self.settings.cloning_weight * batch.imitation * gap
            loss = tf.reduce_mean(losses) + penalty
        actor.descend(tape.gradient(loss, online))

    def actor_output(self, weights: Any, frames: Any) -> tf.Tensor:
        graph = self.network.graph
        return graph.run(self.network.parts.outputs[1:], graph.values(weights), frames)[0]

    def lowest_q(self, weights: Any, frames: Any, action: tf.Tensor) -> tf.Tensor:
        """[batch], in the environment's rewards."""
        return tf.reduce_min(self.critic(weights, frames | {ACTION: action}), axis=1)

    def before_updates(self, batches: Batch, generator: np.random.Generator) -> Batch:
        noise, next_noise = generator.standard_normal((2, *batches.action.shape), np.float32)
        # From demonstrations alone, the critics can't know what other actions are worth.
        trust = linear(0.0, 1.0, self.settings.hand_over_steps, self.steps) ** 2
        practice = np.full(len(noise), 0 if self.pretrain_updates_left else trust, np.float32)
        draws = {"noise": noise, "next_noise": next_noise, "practice": practice}
        return batches._replace(draws=draws)

    def random_actions(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        """What is explored with until the first update."""
        n = len(next(iter(frames.values())))
        return generator.uniform(-1, 1, (n, *self.actions.shape)).astype(np.float32)

    def q_values(self, observation: Any, action: Any) -> Any:
        """The critics' mean estimate of the discounted return, in the environment's own rewards.

        Either argument may be a batch, which gives an array. With gamma=0 it is a reward model.
        """
        origin, space = "The call to q_values", self.actions.space
        frames, is_batch = self.windows.read(observation, origin)
        are_many = np.ndim(action) > len(space.shape)
        actions = conform(np.array(action if are_many else [action]), space, "action", origin)
        sizes = {len(actions), len(next(iter(frames.values())))}
        if is_batch and are_many and len(sizes) > 1:
            raise EnvError(f"{origin} gave batches of different lengths: {sorted(sizes)}.")
        if ((actions < space.low - 1e-6) | (actions > space.high + 1e-6)).any():
            raise EnvError(f"{origin} gave an action outside {space}, where nothing was learnt.")
        frames[ACTION] = self.actions.from_env(actions)
        frames = {k: np.broadcast_to(x, (max(sizes), *x.shape[1:])) for k, x in frames.items()}
        self.critic.refresh()
        q = self.critic.acting.scores(frames).mean(axis=1)
        return q if is_batch or are_many else float(q[0])

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return super().get_state(replay) | {"critic": self.critic.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.critic.set_state(state["critic"])
