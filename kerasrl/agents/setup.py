"""From what the user passed to checked settings, a source of environments and its spaces."""

import secrets
from typing import Any

import keras
import tensorflow as tf
from gymnasium import spaces

from kerasrl.collection import preparation
from kerasrl.collection.actions import CHOICE_SPACES
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import outline
from kerasrl.errors import EnvError, KerasRLError, SettingsError
from kerasrl.quiet import without_start_up_logs
from kerasrl.settings.agent import AgentSettings


def prepare(
    settings_class: type[AgentSettings], env: Any, values: dict[str, Any], observation_space: Any
) -> tuple[AgentSettings, EnvSource | None]:
    if keras.backend.backend() != "tensorflow":
        raise KerasRLError(
            f"kerasrl needs Keras's tensorflow backend, not {keras.backend.backend()}. "
            "Set KERAS_BACKEND=tensorflow before Keras is imported."
        )
    with without_start_up_logs():
        tf.config.list_physical_devices()  # the first look for a GPU complains if there is none
    if values.get("seed") is None:
        values = {**values, "seed": secrets.randbelow(2**31)}
    return preparation.prepare(settings_class, env, values, observation_space)


def spaces_of(
    agent_name: str, source: EnvSource | None, observation_space: Any, action_space: Any
) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    given = observation_space is not None and action_space is not None
    if source and given:
        theirs = source.observation_space, source.action_space
        check_spaces(source.name, theirs, (observation_space, action_space))
    elif source:
        observation_space, action_space = source.observation_space, source.action_space
    elif not given:
        raise SettingsError(
            f"{agent_name} needs an environment, such as {agent_name}('CartPole-v1'), "
            "or both observation_space and action_space."
        )
    if not isinstance(action_space, CHOICE_SPACES):
        raise EnvError(
            f"{agent_name} chooses among Discrete, MultiDiscrete or MultiBinary actions, but "
            f"{source.name if source else 'the action space'} has {action_space}."
        )
    return observation_space, action_space


def check_spaces(env_name: str, theirs: tuple[Any, Any], ours: tuple[Any, Any]) -> None:
    """Each tuple is an observation space and an action space."""
    for what, their, our in zip(("observations", "actions"), theirs, ours, strict=True):
        if outline(their) != outline(our):
            raise EnvError(
                f"{env_name} has {what} of {outline(their)}, but this agent was made for "
                f"{outline(our)}."
            )
