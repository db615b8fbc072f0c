"""Agents from checkpoints. Nothing that a file names is imported."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from kerasrl.callbacks.run_folder import RunFolder
from kerasrl.checkpoint import file
from kerasrl.collection.source import is_object, named_wrappers
from kerasrl.collection.spaces import rebuild_space
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import EnvError, FileError, SettingsError
from kerasrl.experiments.building import agent_class
from kerasrl.settings.agent import AgentSettings

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

# These stock wrappers write files or open windows, which opening a file must never lead to.
_OUTWARD_WRAPPERS = ("RecordVideo", "HumanRendering")


class MissingEnvironmentWarning(UserWarning):
    """The loaded agent can act, but not train or be evaluated."""


def checkpoint_path(source: str | os.PathLike[str], prefer_best: bool = False) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise FileError(f"There is no checkpoint or run folder {source}.")
    if not path.is_dir():
        return path
    folder = RunFolder(path)
    if prefer_best and folder.best.exists():
        return folder.best
    if not folder.checkpoint.exists():
        raise FileError(f"{source} isn't a run folder: it has no {folder.checkpoint.name}.")
    return folder.checkpoint


def load(source: str | os.PathLike[str], *, env: Any = None, **overrides: Any) -> "Agent":
    """The agent in a checkpoint or a run folder, ready to act or to go on training.

    An environment that isn't a registered id must be passed again as `env`. Without it the agent
    only acts. Each override takes effect, or is refused.
    """
    path = checkpoint_path(source)
    parts = file.read(path, file.CHECKPOINT)
    header, cls = parts["header"], agent_class(parts["header"]["agent"])
    settings = _overridden(cls.settings_class, header["settings"], overrides, env)
    if parts["demonstrations"]:
        demos = Demonstrations.from_state(parts["demonstrations"])
        # They were checked against the environment when the agent was first made.
        settings["demos"] = replace(demos, source=settings["demos"], env_id=None)
    missing = _missing(header, {*overrides, *(() if env is None else ("env",))}, is_object(env))
    if missing and env is not None:
        raise EnvError(f"{path} needs {missing}.")
    env_id = None if missing else header["recipe"]["env_id"]
    spaces = {name: rebuild_space(header[name]) for name in ("observation_space", "action_space")}

    try:
        agent = cls(env_id if env is None else env, **spaces, **settings)
    except EnvError as error:
        if env is not None or env_id is None or overrides:
            raise
        missing = f"its environment, passed as env=. {str(error).rstrip('.')}"
        agent = cls(None, **spaces, **settings)
    agent.set_state(parts["state"])
    if parts["demonstrations"]:
        agent.demos = replace(demos, source=agent.settings.model_dump().get("demos"))
    if missing:
        agent.env_name, agent.recipe = header["env_name"], type(agent.recipe)(**header["recipe"])
        agent.collector.missing = f"To train or be evaluated, {path} needs {missing}."
        warnings.warn(agent.collector.missing, MissingEnvironmentWarning, stacklevel=2)
    return agent


def _overridden(
    settings_class: type[AgentSettings], stored: dict[str, Any], overrides: dict[str, Any], env: Any
) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if is_object(env):
        implied = {"n_envs": getattr(env, "num_envs", 1), "env_kwargs": {}}
    elif overrides.get("single_env"):
        implied = {"n_envs": 1}
    elif "n_envs" in overrides:
        implied = {"single_env": False}
    values = stored | implied | overrides
    if isinstance(overrides.get("demos"), Demonstrations):
        raise SettingsError("demos can't be changed when loading: the checkpoint holds its own.")
    before, after = settings_class.parse(stored), settings_class.parse(values)
    for name in overrides:
        if settings_class.is_fixed(name) and getattr(before, name) != getattr(after, name):
            raise SettingsError(
                f"{name} can't be changed when loading: the agent was built with "
                f"{name}={getattr(before, name)!r}."
            )
    return values


def _missing(header: dict[str, Any], given: set[str], has_object: bool) -> str:
    """What must be passed again, in words; empty if nothing."""
    env_id, unstored = header["recipe"]["env_id"], header["recipe"]["unstored"]
    needs = {name: f"{name}=, which held objects that a file can't" for name in unstored}
    if "env" in unstored or ":" in (env_id or ""):
        name = env_id or header["env_name"]
        needs["env"] = f"its environment, {name}, passed again as env= (or --env)"
    wrappers = [name for name, _ in named_wrappers(header["settings"].get("wrappers", []))]
    if own := [w for w in wrappers if w not in gym.wrappers.__all__ or w in _OUTWARD_WRAPPERS]:
        needs["wrappers"] = f"wrappers= again, for {', '.join(own)}"
    if has_object:
        needs.pop("env_kwargs", None)
    return " and ".join(words for name, words in needs.items() if name not in given)
