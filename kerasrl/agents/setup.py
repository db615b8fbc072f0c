"""From what the user passed to checked settings, a source of environments and its spaces."""

import secrets
from typing import Any

import keras
import tensorflow as tf
from gymnasium import spaces

from kerasrl.collection import preparation
from kerasrl.collection.actions import CHOICE_SPACES
from kerasrl.collection.controls import Controls
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import action_outline, outline
from kerasrl.errors import EnvError, KerasRLError, SettingsError
from kerasrl.quiet import without_start_up_logs
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.registry import AGENTS

_KINDS = {
    "choices": "chooses among Discrete, MultiDiscrete or MultiBinary actions",
    "bounded": "takes the actions of a bounded Box",
}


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
    if settings_class.needs_demos and values.get("demos") is None:
        raise SettingsError(
            f"{settings_class.agent_name} needs demonstrations: set demos to a file, a shipped "
            "name or a kerasrl.Demonstrations. Without any, use another agent, such as PPO."
        )
    if values.get("seed") is None:
        values = {**values, "seed": secrets.randbelow(2**31)}
    return preparation.prepare(settings_class, env, values, observation_space)


def spaces_of(
    settings: AgentSettings, source: EnvSource | None, observation_space: Any, action_space: Any
) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    agent_name, given = (
        settings.agent_name,
        observation_space is not None and action_space is not None,
    )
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
    _check_actions(settings, action_space, source.name if source else "the action space")
    return observation_space, action_space


def _check_actions(settings: AgentSettings, space: spaces.Space[Any], owner: str) -> None:
    kind = "choices" if isinstance(space, CHOICE_SPACES) else None
    if isinstance(space, spaces.Box):
        kind = "bounded" if Controls(space).is_bounded else "unbounded"
    if kind not in settings.action_kinds:
        taken = " or ".join(_KINDS[kind] for kind in settings.action_kinds[:2])
        others = [cls.agent_name for cls in AGENTS.values() if kind in cls.action_kinds]
        advice = f"These agents take them: {', '.join(others)}."
        if kind == "unbounded":
            advice = f"Give the Box finite bounds. {advice}"
        if kind is None:
            advice = "Lay them flat with Gymnasium's TransformAction wrapper."
        raise EnvError(f"{settings.agent_name} {taken}, but {owner} has {space}. {advice}")


def check_spaces(env_name: str, theirs: tuple[Any, Any], ours: tuple[Any, Any]) -> None:
    """Each tuple is an observation space and an action space."""
    outlines = {"observations": outline, "actions": action_outline}
    for (what, outlined), their, our in zip(outlines.items(), theirs, ours, strict=True):
        if outlined(their) != outlined(our):
            raise EnvError(
                f"{env_name} has {what} of {outlined(their)}, but this agent was made for "
                f"{outlined(our)}."
            )
