"""Configs: flat YAML that names an agent, an environment, a number of steps and settings."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pydantic

from kerasrl.errors import FileError, SettingsError, did_you_mean
from kerasrl.settings import shipped
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.registry import settings_class
from kerasrl.settings.schema import Whole
from kerasrl.settings.yaml_text import MOST_BYTES, parse_yaml, yaml_line

DEFAULT_STEPS = 100_000
_HELP = {
    "agent": "The algorithm.",
    "env": "A Gymnasium id; `module:Id` imports your module first.",
    "steps": "Environment steps to train for.",
}
_COUNT: pydantic.TypeAdapter[int] = pydantic.TypeAdapter(Whole)


def count(name: str, value: Any, minimum: int = 0) -> int:
    """`value` as a whole number. It may be written as 1e5."""
    try:
        if (number := _COUNT.validate_python(value)) >= minimum:
            return number
    except pydantic.ValidationError:
        pass
    raise SettingsError(f"{name} must be a whole number, at least {minimum}, not {value!r}.")


def settings_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _HELP}


@dataclass(frozen=True)
class Config:
    env: Any
    steps: int
    settings: AgentSettings

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        if "agent" not in values:
            raise SettingsError("No agent is named. A config needs a line such as `agent: dqn`.")
        return cls(
            env=values.get("env"),
            steps=count("steps", values.get("steps", DEFAULT_STEPS)),
            settings=settings_class(values["agent"]).parse(settings_in(values)),
        )

    def to_yaml(self) -> str:
        """The whole config, each line under its help."""
        agent = self.settings.agent_name.lower()
        values = {"agent": agent, "env": self.env, "steps": self.steps}
        entries = []
        for name, value in (values | self.settings.model_dump(mode="json")).items():
            explanation = _HELP.get(name) or self.settings.help(name)
            entries.append(f"# {explanation}\n{yaml_line(name, value)}")
        return "\n\n".join(entries) + "\n"


def read_config(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The values in a YAML file or a shipped config, not yet checked."""
    path, names = Path(source).expanduser(), shipped.configs()
    if not os.path.isfile(path):  # noqa: PTH113, never raises
        if path.as_posix() not in names:
            raise FileError(
                f"{source} is neither a file nor a shipped config."
                f"{did_you_mean(str(source), names)} `kerasrl list` shows them all."
            )
        path = names[path.as_posix()]
    try:
        with path.open("rb") as stream:
            values = parse_yaml(stream.read(MOST_BYTES + 1), path)
    except OSError as error:
        raise FileError(f"Can't read {path}: {error.strerror}.") from None
    if not isinstance(values, dict):
        raise SettingsError(f"{path} must hold lines of `name: value`, such as `agent: dqn`.")
    demos = values.get("demos")
    if isinstance(demos, str) and is_demonstrations(path.parent / demos):
        values["demos"] = str(path.parent / demos)
    return values


def is_demonstrations(path: Path) -> bool:
    """A folder that merely shares a shipped name, as a task's folder of configs does, isn't."""
    is_file, is_folder = os.path.isfile(path), os.path.isdir(path)  # noqa: PTH112, PTH113
    return is_file or (is_folder and path.name not in shipped.demonstrations())


def with_assignments(values: Mapping[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """`values` after each KEY=VALUE. A dotted key, such as env_kwargs.gravity, reaches inside."""
    result = dict(values)
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise SettingsError(f"--set takes KEY=VALUE, such as gamma=0.99, not {assignment!r}.")
        *outer, name = key.strip().split(".")
        level = result
        for part in outer:
            inner = level.get(part) or {}
            if not isinstance(inner, dict):
                raise SettingsError(f"--set {key}: {part} has nothing inside it to set.")
            level[part] = dict(inner)
            level = level[part]
        level[name] = parse_yaml(text, f"--set {assignment}")
    return result
