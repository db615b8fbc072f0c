"""An agent's best action as a TensorFlow function that holds its weights as constants."""

import functools
import keyword
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerasrl.collection.spaces import MASK, Leaf

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

ACTION = "action"


class Port(NamedTuple):
    """An export's input or output. `shape` follows the batch axis."""

    name: str
    shape: tuple[int, ...]
    dtype: str

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype} [{', '.join(map(str, ('batch', *self.shape)))}]"


def inputs_of(agent: Agent, has_mask: bool) -> dict[str, Port]:
    """By their name in frames."""
    ports, taken = {}, {MASK, ACTION, "self", *map(str.lower, keyword.kwlist)}
    for leaf in agent.windows.leaves:
        name = _plain_name(leaf)
        while name.lower() in taken:  # a SavedModel doesn't tell cases apart
            name += "_"
        taken.add(name.lower())
        ports[leaf.name] = Port(name, leaf.space.shape, leaf.space.dtype.name)
    if has_mask:
        ports[MASK] = Port(MASK, (agent.actions.mask_width,), "bool")
    return ports


def _plain_name(leaf: Leaf) -> str:
    """One that all three formats keep, and that Python takes as a keyword argument."""
    name = re.sub(r"\W", "_", "_".join(map(str, leaf.path)), flags=re.ASCII)
    return name if name[:1].isalpha() else f"observation_{name}".rstrip("_")


def standalone(agent: Agent, inputs: dict[str, Port]) -> Any:
    """A `tf.function` from `inputs` to {ACTION: actions}, already traced."""
    model = agent.model
    weights = [(variable, np.asarray(variable.numpy())) for variable in model.variables]

    def act(*tensors: tf.Tensor) -> dict[str, tf.Tensor]:
        frames = dict(zip(inputs, tensors, strict=True))
        mask = frames.pop(MASK, None)
        observation = agent.windows.nest({k: tf.cast(x, tf.float32) for k, x in frames.items()})
        with keras.StatelessScope([(variable, tf.constant(x)) for variable, x in weights]):
            scores = model(observation, training=False)
        return {ACTION: agent.actions.best(scores, mask, tf)}

    specs = [tf.TensorSpec((None, *x.shape), x.dtype, x.name) for x in inputs.values()]
    function = tf.function(act, input_signature=specs, autograph=False)
    with _portable(agent):
        function.get_concrete_function()
    return function


@contextmanager
def _portable(agent: Agent) -> Iterator[None]:
    """Changes how some layers compute, for as long as they are being traced."""
    network = agent.network.parts
    # LiteRT has no loop over a batch of unknown size.
    recurrent = [x for x in network.model._flatten_layers() if isinstance(x, keras.layers.RNN)]
    looping = [layer for layer in recurrent if not layer.unroll]
    normalisers = [normaliser.layer for normaliser in network.normalisers.values()]
    try:
        for layer in looping:
            layer.unroll = True
        for layer in normalisers:
            layer.call = functools.partial(_normalised, layer)
        yield
    finally:
        for layer in looping:
            layer.unroll = False
        for layer in normalisers:
            vars(layer).pop("call", None)


def _normalised(layer: Any, inputs: tf.Tensor, **_: Any) -> tf.Tensor:
    """Keras multiplies before it subtracts, which loses the digits of a feature far from zero."""
    return (inputs - layer.moving_mean) * layer.gamma
