"""Agents from configs."""

from __future__ import annotations  # or `inspect.signature` would look for `Agent`

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import kerasrl
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import SettingsError
from kerasrl.quiet import without_start_up_logs
from kerasrl.settings.config import Config, read_config, settings_in
from kerasrl.settings.registry import settings_class

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


def agent_class(name: str) -> type[Agent]:
    """This is where TensorFlow is first imported, so call it after every cheaper check."""
    with without_start_up_logs():
        from kerasrl.agents.agent import Agent

    if name.lower() in Agent.by_name:  # an outside agent too
        return Agent.by_name[name.lower()]
    return getattr(kerasrl, settings_class(name).agent_name)


def build(config: str | os.PathLike[str], **overrides: Any) -> Agent:
    """The untrained agent of a YAML file, or of a shipped config such as "cartpole/dqn".

    `overrides` replace the config's lines: `env`, `steps` or any setting. `env_kwargs` add to the
    config's own, unless `env` is given too. The agent's `planned_steps` is the config's `steps`,
    so `agent.fit(agent.planned_steps)` trains as `kerasrl train` does.
    """
    return from_values(overridden(read_config(config), overrides))


def overridden(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`env_kwargs` add to the config's own, unless `env` is replaced too."""
    result = {**values, **overrides}
    kwargs = [x.get("env_kwargs") for x in (values, overrides)]
    if "env" not in overrides and all(isinstance(x, dict) for x in kwargs):
        result["env_kwargs"] = values["env_kwargs"] | overrides["env_kwargs"]
    return result


def from_values(values: dict[str, Any]) -> Agent:
    # Loaded demonstrations and rules are no setting, and go straight to the agent.
    is_object = isinstance(demos := values.get("demos"), Demonstrations) or callable(demos)
    config = Config.parse({k: v for k, v in values.items() if k != "demos" or not is_object})
    if config.env is None:
        raise SettingsError("No environment is named. Add `env: ID` to the config, or --env ID.")
    agent = agent_class(config.settings.agent_name)(config.env, **settings_in(values))
    agent.planned_steps = config.steps
    return agent
