"""An agent of your own: QR-DQN (Dabney et al., 2017) learns quantiles of each action's return.

It brings a head, a target and a loss. Replay, exploration, masks and demonstrations are DQN's.
"""

from typing import Literal

import tensorflow as tf

import kerasrl
from kerasrl.agents.dqn import Errors
from kerasrl.maths.losses import action_value, q_learning_target, quantile_loss
from kerasrl.networks.heads import Head
from kerasrl.networks.units import VALUE_GAIN
from kerasrl.settings.dqn import DQNSettings
from kerasrl.settings.schema import Real, Whole, setting, with_default


class QRDQNSettings(DQNSettings):
    agent_name = "QRDQN"
    n_quantiles: Whole = setting(32, "Quantiles of each action's return.", ge=1, fixed=True)
    # The paper's threshold of 1 would pull the quantiles inward.
    huber_delta: Real = with_default(DQNSettings, "huber_delta", 0.05)
    # These are the work of DQN's own head and loss.
    dueling: Literal[False] = with_default(DQNSettings, "dueling", False)
    noise_weighting: Literal[False] = with_default(DQNSettings, "noise_weighting", False)


class QuantileHead(Head):
    """A row of outputs for each quantile. An action's score is the mean of its column."""

    def __init__(self, build, n_scores, n_quantiles):
        super().__init__(build, n_quantiles * n_scores)
        self.n_quantiles = n_quantiles

    def __call__(self, features, apply, prefix):
        return self.build.mean(f"{prefix}mean", apply(self.chooser, features), self.n_quantiles)

    def for_training(self, features):
        return [self.chooser(features)]


class QRDQN(kerasrl.DQN):
    settings_class = QRDQNSettings

    def build_head(self, build, width, n_scores):
        return QuantileHead(build, n_scores, self.settings.n_quantiles)

    def quantiles_in(self, rows):
        """The head's output as [quantiles, batch, *actions.shape], in reward units."""
        quantiles = tf.reshape(rows, [-1, self.settings.n_quantiles, *self.actions.shape])
        return VALUE_GAIN * tf.stack(tf.unstack(quantiles, axis=1))

    def target(self, horizon, draws, reward_unit):
        """The rewards so far, plus the best next action's quantiles: [quantiles, batch]."""
        network, frames = self.network, horizon.next_frames
        values = network.graph.values(network.target, draws["target"])
        q, rows = network.graph.run(network.parts.outputs, values, frames)
        if self.settings.double:
            q = network(network.online, frames, draws["online"])
        returns, quantiles = horizon.returns / reward_unit, self.quantiles_in(rows)
        return q_learning_target(returns, horizon.discount, q, quantiles, self.allowed(frames))

    def errors(self, online, batch, targets, reward_unit):
        """Quantile regression of the action taken, toward each target."""
        network, n, delta = self.network, self.settings.n_quantiles, self.settings.huber_delta
        values = network.graph.values(online, batch.draws["online"])
        (q, rows), penalty = network.in_training(network.parts.outputs, values, batch.frames)
        taken = action_value(self.quantiles_in(rows), batch.action)
        taus = (tf.range(n, dtype=tf.float32) + 0.5) / n
        # A mean over quantiles, so that their number doesn't set the weight of demonstrations.
        losses = [quantile_loss(target, taken, taus, delta) / n for target in targets]
        td_error = tf.reduce_mean(targets[0] - taken, axis=0)
        td_error, *losses = (tf.where(batch.has_target, x, 0.0) for x in [td_error, *losses])
        return Errors(q / reward_unit, td_error, losses, penalty)


if __name__ == "__main__":
    agent = QRDQN("CartPole-v1", seed=0)
    agent.fit(40_000)
    print("Score:", agent.evaluate(episodes=100, seed=0))
