"""Agents from checkpoints. Nothing that a file names is imported."""

from __future__ import annotations  # or `inspect.signature` would look for `Agent`

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from kerasrl.callbacks.run_folder import RunFolder
from kerasrl.checkpoint import file
from kerasrl.checkpoint.damage import reading
from kerasrl.collection.preparation import object_settings
from kerasrl.collection.source import is_object, named_wrappers
from kerasrl.collection.spaces import rebuild_space
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import EnvError, FileError, SettingsError, did_you_mean
from kerasrl.experiments.building import agent_class
from kerasrl.experiments.declared import check_header, check_network_fits, check_state
from kerasrl.experiments.migration import migrate
from kerasrl.settings import shipped
from kerasrl.settings.agent import NETWORKS, AgentSettings
from kerasrl.settings.keras_objects import plain

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

# These stock wrappers write files or open windows, which opening a file must never lead to.
_OUTWARD_WRAPPERS = ("RecordVideo", "HumanRendering")
_WALL_TIME = len("2000-01-01T00:00:00")
REPLAY_KEYS = ("state", "replay", "own", "store", "columns")


class MissingEnvironmentWarning(UserWarning):
    """The loaded agent can act, but not train or be evaluated."""


def checkpoint_path(source: str | os.PathLike[str], prefer_best: bool = False) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        return _pretrained(path.as_posix())
    if not path.is_dir():
        return path
    folder = RunFolder(path)
    if prefer_best and folder.best.exists():
        return folder.best
    if not folder.checkpoint.exists():
        raise FileError(f"{source} isn't a run folder: it has no {folder.checkpoint.name}.")
    return folder.checkpoint


def _pretrained(name: str) -> Path:
    agents = shipped.agents()
    if name.lower() in agents:
        return agents[name.lower()]
    if name.lower() in shipped.configs():
        raise FileError(f"{name} ships as a config alone. Train it with `kerasrl train {name}`.")
    advice = did_you_mean(name, agents)
    raise FileError(f"There is no checkpoint, run folder or pretrained agent {name}.{advice}")


def load(
    source: str | os.PathLike[str],
    *,
    env: Any = None,
    custom_objects: Mapping[str, Any] | None = None,
    **overrides: Any,
) -> Agent:
    """The agent of a checkpoint, a run folder or a shipped name, ready to act or to train on.

    An environment that isn't a registered id must be passed again as `env`. Without it the agent
    only acts. Layers and optimisers of your own go in `custom_objects`, by name. Each override
    takes effect, or is refused.
    """
    path = checkpoint_path(source)
    with file.opened(path, file.CHECKPOINT, left_on_disk=REPLAY_KEYS) as parts:
        with reading(path):
            migrate(parts)
            check_header(header := parts["header"])
            check_network_fits(header, path.stat().st_size)
            spaces = {x: rebuild_space(header[x]) for x in ("observation_space", "action_space")}
            demos = parts["demonstrations"] and Demonstrations.from_state(parts["demonstrations"])
        cls = agent_class(header["agent"])
        stored = cls.settings_class.parse(header["settings"])
        from keras.saving import custom_object_scope

        from kerasrl.networks.description import describe, layer_kinds, rebuild

        settings = _overridden(stored, header, overrides, env)
        if header["network"] and "network" not in overrides:
            with reading(path, "has a network that can't be rebuilt"):
                settings["network"] = rebuild(header["network"], custom_objects or {}, path)
        elif "network" not in overrides and settings.get("network") not in NETWORKS:
            raise FileError(f"{path} is refused: it names a network that it doesn't describe.")
        if demos:
            # They were checked against the environment when the agent was first made.
            settings["demos"] = replace(demos, source=settings.get("demos"), env_id=None)
        with custom_object_scope(dict(custom_objects or {})):
            agent = _made(cls, header, settings | spaces, env, set(overrides), path)
        if agent.own_network and layer_kinds(describe(agent.own_network)) != (
            kinds := layer_kinds(header["network"])
        ):
            raise SettingsError(
                f"The network's layers aren't those that the checkpoint holds: {', '.join(kinds)}."
            )
        fresh = agent.get_state(replay=False)
        with reading(path, "has a state that can't be put back"):
            _check_test_stays_unseen(header["recipe"]["settled"], agent.recipe.settled)
            check_state(parts["state"], fresh)
            agent.set_state(parts["state"])
    if demos:
        agent.demos = replace(demos, source=stored.demos)
    return agent


def _made(
    cls: type[Agent],
    header: dict[str, Any],
    settings: dict[str, Any],
    env: Any,
    overridden: set[str],
    path: Path,
) -> Agent:
    """With its environment, or else with a warning that says what is missing."""
    missing = _missing(header, overridden | (set() if env is None else {"env"}), is_object(env))
    if missing and env is not None:
        raise EnvError(f"{path} needs {missing}.")
    env_id = None if missing else header["recipe"]["env_id"]
    try:
        agent = cls(env_id if env is None else env, **settings)
    except (EnvError, OSError) as error:  # such as a data file or a device that isn't here
        if env is not None or env_id is None or overridden:
            raise
        missing = f"its environment, passed as env=. {str(error).rstrip('.')}"
        agent = cls(None, **settings)
    if missing:
        unstored = list(dict.fromkeys(header["recipe"]["unstored"] + agent.recipe.unstored))
        agent.recipe = type(agent.recipe)(**header["recipe"] | {"unstored": unstored})
        agent.env_name = header["env_name"]
        agent.collector.missing = f"To train or be evaluated, {path} needs {missing}."
        warnings.warn(agent.collector.missing, MissingEnvironmentWarning, stacklevel=3)
    return agent


def _overridden(
    before: AgentSettings, header: dict[str, Any], overrides: dict[str, Any], env: Any
) -> dict[str, Any]:
    settings_class, implied = type(before), {}
    if is_object(env):
        implied = {"n_envs": object_settings(env)["n_envs"], "env_kwargs": {}, "vectorize": "none"}
    elif overrides.get("single_env"):
        implied = {"n_envs": 1, "vectorize": "none"}
    elif "n_envs" in overrides:
        implied = {"single_env": False}
    values = header["settings"] | implied | overrides
    if "env_kwargs" in overrides and env in (None, header["recipe"]["env_id"]):
        values["env_kwargs"] = _with_settled(header["recipe"], overrides["env_kwargs"])
    if isinstance(overrides.get("demos"), Demonstrations):
        raise SettingsError("demos can't be changed when loading: the checkpoint holds its own.")
    after = settings_class.parse(values)
    is_own_again = header["network"] and after.network not in ("auto", *NETWORKS)
    for name in overrides.keys() - ({"network"} if is_own_again else set()):
        was = "your own" if name == "network" and header["network"] else getattr(before, name)
        if settings_class.is_fixed(name) and was != plain(getattr(after, name)):
            raise SettingsError(
                f"{name} can't be changed when loading: the agent was built with {name}={was!r}."
            )
    return values


def _with_settled(recipe: dict[str, Any], env_kwargs: Any) -> Any:
    """A market keeps its splits, so that longer prices never turn its test period into training."""
    if not isinstance(env_kwargs, dict):
        return env_kwargs  # refused with the other settings
    if lacking := [name for name in recipe["objects"] if name not in env_kwargs]:
        raise SettingsError(f"env_kwargs needs {lacking[0]} again: a file can't hold that object.")
    return recipe["settled"] | env_kwargs


def _check_test_stays_unseen(stored: dict[str, Any], settled: dict[str, Any]) -> None:
    if "splits" in stored and "splits" in settled and stored.get("prices") == settled.get("prices"):
        before, after = (x["splits"][1] for x in (stored, settled))
        if after[:_WALL_TIME] < before[:_WALL_TIME]:
            raise SettingsError(
                f"These splits would start the test period at {after}, but the agent was trained "
                f"and chosen on the bars up to {before}. Test can only move later."
            )


def is_stock(wrapper: str) -> bool:
    """Whether a file that names this wrapper may have it made."""
    return wrapper in gym.wrappers.__all__ and wrapper not in _OUTWARD_WRAPPERS


def _missing(header: dict[str, Any], given: set[str], has_object: bool) -> str:
    """What must be passed again, in words; empty if nothing."""
    env_id, unstored = header["recipe"]["env_id"], header["recipe"]["unstored"]
    needs = {name: f"{name}=, which held objects that a file can't" for name in unstored}
    if "env" in unstored or ":" in (env_id or ""):
        name = env_id or header["env_name"]
        needs["env"] = f"its environment, {name}, passed again as env= (or --env)"
    wrappers = [name for name, _ in named_wrappers(header["settings"].get("wrappers", []))]
    if own := [name for name in wrappers if not is_stock(name)]:
        needs["wrappers"] = f"wrappers= again, for {', '.join(own)}"
    needs.pop("network", None)  # the file describes it
    if has_object:
        needs.pop("env_kwargs", None)
    return " and ".join(words for name, words in needs.items() if name not in given)
