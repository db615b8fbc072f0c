"""REINFORCE (Williams, 1992), A2C (Mnih et al., 2016) and PPO (Schulman et al., 2017)."""

import math

import tensorflow as tf

from kerasrl.agents.on_policy import OnPolicyAgent, Plan, Report, Steps
from kerasrl.exploration.sampling import distribution
from kerasrl.maths.losses import clipped_surrogate_loss
from kerasrl.settings.on_policy import A2CSettings, PPOSettings, REINFORCESettings


class PolicyGradient(OnPolicyAgent):
    """Makes an action likelier by its advantage, and fits the value to the returns."""

    def update(self, batch: Steps, value_unit: tf.Tensor) -> Report:
        s, network = self.settings, self.network
        online = tf.convert_to_tensor(network.online)
        played_by = distribution(batch.played_by, self.actions, batch.frames)
        with tf.GradientTape() as tape:
            tape.watch(online)
            outputs, values = network.parts.outputs[1:], network.graph.values(online)
            (parameters, *value), penalty = network.in_training(outputs, values, batch.frames)
            policy = distribution(parameters, self.actions, batch.frames)
            log_ratio = policy.log_prob(batch.action) - played_by.log_prob(batch.action)
            entropy = policy.entropy()
            losses = self.policy_loss(log_ratio, batch.advantage) - s.ent_coef * entropy
            if value:
                losses += s.vf_coef * tf.square((batch.returns - value[0][:, 0]) / value_unit)
            loss = tf.reduce_mean(losses) + penalty
        network.descend(tape.gradient(loss, online))
        approx_kl = tf.reduce_mean(tf.exp(log_ratio) - 1.0 - log_ratio)
        return Report(loss, tf.reduce_mean(entropy), approx_kl)

    def policy_loss(self, log_ratio: tf.Tensor, advantage: tf.Tensor) -> tf.Tensor:
        """`log_ratio` is the action's log chance, less a constant: that when it was taken."""
        return -log_ratio * advantage


class REINFORCE(PolicyGradient):
    """Learns from the returns of whole episodes, for discrete or continuous actions.

    `kerasrl config --agent reinforce` lists the settings.
    """

    settings: REINFORCESettings
    settings_class = REINFORCESettings

    @property
    def plan(self) -> Plan:
        s = self.settings
        return Plan(gae_lambda=1.0, has_value=s.baseline, longest_wait=s.longest_episode)


class A2C(PolicyGradient):
    """One update from each short rollout, for discrete or continuous actions.

    `kerasrl config --agent a2c` lists the settings.
    """

    settings: A2CSettings
    settings_class = A2CSettings

    @property
    def plan(self) -> Plan:
        return Plan(self.settings.gae_lambda)


class PPO(PolicyGradient):
    """Several cautious passes over each rollout, for discrete or continuous actions.

    `kerasrl config --agent ppo` lists the settings.
    """

    settings: PPOSettings
    settings_class = PPOSettings

    @property
    def plan(self) -> Plan:
        s = self.settings
        return Plan(s.gae_lambda, s.n_epochs, largest_kl=1.5 * (s.target_kl or math.inf))

    def policy_loss(self, log_ratio: tf.Tensor, advantage: tf.Tensor) -> tf.Tensor:
        return clipped_surrogate_loss(log_ratio, advantage, self.settings.clip_range)
