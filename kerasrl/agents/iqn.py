"""Implicit quantile networks (Dabney et al., 2018)."""

from typing import Any

import numpy as np
import tensorflow as tf

from kerasrl.agents.dqn import DQN, Errors
from kerasrl.errors import SettingsError
from kerasrl.maths.losses import action_value, q_learning_target, quantile_loss
from kerasrl.maths.risk import quantile_grid
from kerasrl.networks.builder import Builder
from kerasrl.networks.heads import QuantileHead
from kerasrl.networks.units import VALUE_GAIN
from kerasrl.replay.batch import Batch, Horizon
from kerasrl.settings.iqn import IQNSettings


class IQN(DQN):
    """DQN that learns the whole distribution of returns, and can avoid risk.

    `kerasrl config --agent iqn` lists the settings.
    """

    settings: IQNSettings
    settings_class = IQNSettings

    def build_head(self, build: Builder, width: int, n_scores: int) -> QuantileHead:
        return QuantileHead(build, width, n_scores, self.settings)

    def draws(self, n: int, generator: np.random.Generator) -> dict[str, Any]:
        """A batch shares its taus, which are spread evenly: one in each of `n_quantiles` strata."""
        size = self.settings.n_quantiles
        taus = (np.arange(size) + generator.random((2, n, size))).astype(np.float32) / size
        return super().draws(n, generator) | {"taus": taus[0], "target_taus": taus[1]}

    def target(self, horizon: Horizon, draws: dict[str, Any], reward_unit: tf.Tensor) -> tf.Tensor:
        """[taus, batch]. The risk attitude picks the next action, as it does in acting."""
        network, next_frames, noise = self.network, horizon.next_frames, draws["target"]
        values = network.graph.values(network.target, noise)
        outputs = [network.parts.outputs[0], network.parts.features]
        picking, features = network.graph.run(outputs, values, next_frames)
        if self.settings.double:
            picking = network(network.online, next_frames, draws["online"])
        valuing = self._quantiles(values, features, draws["target_taus"], noise)
        returns, allowed = horizon.returns / reward_unit, self.allowed(next_frames)
        return q_learning_target(returns, horizon.discount, picking, valuing, allowed)

    def errors(
        self, online: tf.Tensor, batch: Batch, targets: list[tf.Tensor], reward_unit: tf.Tensor
    ) -> Errors:
        network, taus, noise = self.network, batch.draws["taus"], batch.draws["online"]
        values = network.graph.values(online, noise)
        outputs = [network.parts.outputs[0], network.parts.features]
        (scores, features), penalty = network.in_training(outputs, values, batch.frames)
        taken = action_value(self._quantiles(values, features, taus, noise), batch.action)
        losses = [quantile_loss(y, taken, taus, self.settings.huber_delta) for y in targets]
        td_error = tf.reduce_mean(targets[0], axis=0) - tf.reduce_mean(taken, axis=0)
        td_error, *losses = (tf.where(batch.has_target, x, 0.0) for x in (td_error, *losses))
        return Errors(scores / reward_unit, td_error, losses, penalty)

    def _quantiles(self, values: Any, features: Any, taus: Any, noise: Any) -> tf.Tensor:
        """[taus, batch, actions], in reward units."""
        parts = self.network.parts
        assert isinstance(parts.head, QuantileHead)
        kernel, bias = parts.head.layer_at(values, taus)
        if noise:  # on the head it moves all of an action's quantiles together
            kernel_noise, bias_noise = parts.noisy[-1].perturbation(values, noise)
            kernel, bias = kernel + kernel_noise[:, None], bias + bias_noise
        quantiles = tf.transpose(tf.tensordot(features, kernel, 1) + bias, (1, 0, 2))
        return VALUE_GAIN * tf.reshape(quantiles, (taus.shape[0], -1, *self.actions.shape))

    def quantiles(self, observation: Any, taus: Any) -> np.ndarray:
        """The return's quantiles at the fractions `taus`, in the environment's own rewards.

        Returns [taus, actions] for one observation, and [batch, taus, actions] for a batch.
        """
        fractions = np.atleast_1d(taus)
        is_list = fractions.ndim == 1 and fractions.size and fractions.dtype.kind in "iuf"
        if not (is_list and ((fractions >= 0) & (fractions <= 1)).all()):
            raise SettingsError(f"taus must be a list of fractions from 0 to 1, not {taus!r}.")
        frames, is_batch = self.windows.read(observation, "The call to quantiles")
        network = self.network
        features = network.acting.run(network.parts.features, frames, is_average=True)
        values = network.graph.values(network.average)
        in_units = self._quantiles(values, features, tf.constant(fractions, tf.float32), {})
        quantiles = self.without_padding(in_units.numpy() * network.units.reward.unit)
        return quantiles.swapaxes(0, 1) if is_batch else quantiles[:, 0]

    def q_values(self, observation: Any) -> np.ndarray:
        """The mean of the quantiles, whatever the risk attitude."""
        if self.settings.risk == "neutral":
            return super().q_values(observation)
        return self.quantiles(observation, quantile_grid()).mean(-1 - len(self.actions.shape))
