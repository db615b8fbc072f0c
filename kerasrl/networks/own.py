"""The user's own Keras model as the body of a network."""

import pkgutil
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

from kerasrl.collection.history import WindowLayout
from kerasrl.collection.pictures import BOARD_SIDE, shortest_side
from kerasrl.errors import SettingsError
from kerasrl.networks.builder import Builder
from kerasrl.networks.encoding import Encoder

_NO_EMBEDDING = (
    "An Embedding needs ids, but the network gets standardised numbers and one-hot categories. "
    "Make the ids a Discrete or MultiDiscrete space and use Dense(n, use_bias=False), which on "
    "one-hot input is an embedding."
)


def own_body(
    build: Builder, encoders: list[Encoder], layout: WindowLayout, network: Any
) -> tuple[Any, keras.Model]:
    """The features, and the model that gives them. A model that was passed is left untouched."""
    seen = {
        encoder.leaf.name: encoder.as_given(shortest_side(step.space) >= BOARD_SIDE)
        for encoder, step in zip(encoders, layout.steps.leaves, strict=True)
    }
    shapes = layout.nest({name: x.shape[1:] for name, x in seen.items()})
    if isinstance(network, str):
        try:
            network = pkgutil.resolve_name(network)
        except (ImportError, AttributeError, ValueError) as error:
            raise SettingsError(f"network={network!r} can't be imported: {error}.") from None
    with _seeded(build.seed()):
        model = _copy(network) if isinstance(network, keras.Model) else _made(network, layout, seen)
        try:
            _check_inputs(model, seen)
            features = model(layout.nest(seen))
        except (ValueError, TypeError, RuntimeError) as error:
            raise SettingsError(
                f"The network can't take the observations, which reach it with shape {shapes}, "
                f"categories one-hot. {error}"
            ) from error
    if any(isinstance(layer, keras.layers.Embedding) for layer in model._flatten_layers()):
        raise SettingsError(_NO_EMBEDDING)
    if isinstance(network, keras.Model) and network.weights:
        model.set_weights(network.get_weights())
    if not keras.backend.is_keras_tensor(features) or None in features.shape[1:]:
        raise SettingsError(f"The network must give one tensor of features, not {features}.")
    return build.reshape("features", features, -1), model


def _check_inputs(model: keras.Model, seen: dict[str, Any]) -> None:
    """A Sequential model doesn't check the rank of its input until it runs."""
    if isinstance(model, keras.Sequential) and model.built:
        expected, given = model.inputs[0].shape, next(iter(seen.values())).shape
        if len(expected) != len(given):
            raise ValueError(f"It expects {expected[1:]}.")


def _copy(model: keras.Model) -> keras.Model:
    try:
        return keras.models.clone_model(model, recursive=True)
    except ValueError, TypeError, NotImplementedError:
        pass  # a subclassed model can't be cloned recursively
    try:
        return keras.models.clone_model(model)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise SettingsError(
            f"The network can't be copied or saved; its layers need get_config. Keras says: {error}"
        ) from error


def _made(function: Any, layout: WindowLayout, seen: dict[str, Any]) -> keras.Model:
    named = {}
    for index, leaf in enumerate(layout.leaves):
        named[leaf.name] = keras.Input(seen[leaf.name].shape[1:], name=leaf.input_name(index))
    inputs = layout.nest(named)
    made = function(inputs)
    if keras.backend.is_keras_tensor(made):
        return keras.Model(inputs, made, name="net.own")
    if not isinstance(made, keras.Model):
        raise SettingsError(f"The network function must return a keras.Model, not {made!r}.")
    return made


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras seeds a layer that has no seed from Python's `random`."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
