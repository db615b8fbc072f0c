"""What drove an action, by integrated gradients (Sundararajan et al., 2017)."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.collection.controls import AnyActions, Controls
from kerasrl.collection.history import WindowLayout
from kerasrl.collection.spaces import MASK, Frames
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.quiet import without_start_up_logs

_POINTS = 16  # on the path from the blank observation to the real one


class Saliency:
    """Shares out, among an observation's entries, how far it moved the network toward an action.

    The path starts where the encoded observation is 0: each number at its usual value, a screen's
    background, no category. So shares don't depend on units, and categories get one too.
    """

    def __init__(self, network: TrainedNetwork, layout: WindowLayout, actions: AnyActions) -> None:
        self._network, self._layout, self._actions = network, layout, actions
        parts, names = network.parts, [leaf.name for leaf in layout.leaves]
        encoded = [parts.encoded[name] for name in names]
        # A continuous action is taken before it is squashed or clipped, which hides its causes.
        output = parts.outputs[1 if isinstance(actions, Controls) else 0]
        self._encoder = keras.Model([parts.inputs[name] for name in names], encoded, name="encoder")
        self._rest = keras.Model(encoded, output, name="rest")
        leaves = [tf.TensorSpec((1, *leaf.space.shape)) for leaf in layout.leaves]
        function = tf.function(self._integrated, autograph=False)
        self._integrate = function.get_concrete_function(leaves, tf.TensorSpec(output.shape[1:]))

    def __call__(self, frames: Frames, actions: np.ndarray) -> Frames:
        """For a batch of one. Gives each leaf's shares in its shape, with history summed.

        A positive share speaks for the action.
        """
        _ = self._network.model  # puts the weights that act into the layers
        leaves = [frames[leaf.name].astype(np.float32) for leaf in self._layout.leaves]
        toward = self._direction(actions, frames.get(MASK)).astype(np.float32)
        with without_start_up_logs():
            encoded_shares = self._integrate(leaves, toward)
        shares = {}
        for index, leaf in enumerate(self._layout.leaves):
            order = self._order(index)
            turned = [leaf.space.shape[axis] for axis in order]
            by_entry = encoded_shares[index].numpy().reshape(*turned, -1).sum(axis=-1)
            by_step = by_entry.transpose(np.argsort(order)).reshape(-1, *leaf.step_shape)
            shares[leaf.name] = by_step.sum(axis=0)
        return shares

    def _direction(self, actions: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        """The weight of each output in what is explained."""
        form = self._actions
        chosen = form.from_env(actions)[0]
        if isinstance(form, Controls):
            unit = chosen / (np.linalg.norm(chosen) or 1)
            return np.pad(unit, (0, self._rest.output_shape[-1] - len(unit)))
        # The action's lead over the mean of the other allowed ones. What lifts all drives none.
        is_chosen = np.arange(form.shape[-1]) == chosen[..., None]
        allowed = form.allowed(mask)
        rivals = ~is_chosen if allowed is None else ~is_chosen & allowed.reshape(form.shape)
        n_rivals = rivals.sum(axis=-1, keepdims=True)
        return is_chosen * (n_rivals > 0) - rivals / np.maximum(n_rivals, 1)

    def _integrated(self, leaves: list[tf.Tensor], toward: tf.Tensor) -> list[tf.Tensor]:
        ends = keras.tree.flatten(self._encoder(leaves))
        fractions = (np.arange(_POINTS, dtype=np.float32) + 0.5) / _POINTS
        paths = [tf.tensordot(fractions, end[0], axes=0) for end in ends]
        with tf.GradientTape() as tape:
            tape.watch(paths)
            explained = self._rest(paths, training=False) * toward
        slopes = tape.gradient(explained, paths, unconnected_gradients="zero")
        return [tf.reduce_mean(slope, 0) * end[0] for slope, end in zip(slopes, ends, strict=True)]

    def _order(self, index: int) -> list[Any]:
        """The order in which `Encoder` put a leaf's axes."""
        for layer in self._encoder.layers:
            if layer.name == f"net.turn_{index}":
                return [axis - 1 for axis in layer.dims]
        return list(range(len(self._layout.leaves[index].space.shape)))
