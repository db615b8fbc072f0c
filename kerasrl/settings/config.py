"""Configs: flat YAML that names an agent, an environment, a number of steps and settings."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pydantic
import yaml

from kerasrl.errors import FileError, SettingsError, did_you_mean
from kerasrl.settings import shipped
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.registry import settings_class
from kerasrl.settings.schema import Whole

DEFAULT_STEPS = 100_000
_MOST_VALUES, _MOST_BYTES = 100_000, 1_000_000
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
            line = yaml.safe_dump(
                {name: value}, default_flow_style=True, sort_keys=False, width=1e9
            )
            entries.append(f"# {_HELP.get(name) or self.settings.help(name)}\n{line.strip()[1:-1]}")
        return "\n\n".join(entries) + "\n"


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would keep the last in silence."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases let a few lines stand for billions of values, so those are counted first."""
        waiting, seen = [node], 0
        while waiting:
            inner = waiting.pop()
            if isinstance(inner, yaml.CollectionNode):
                waiting += [x for y in inner.value for x in (y if isinstance(y, tuple) else [y])]
                if (seen := seen + len(inner.value)) > _MOST_VALUES:
                    raise yaml.MarkedYAMLError(
                        problem=f"it expands to over {_MOST_VALUES:,} values"
                    )
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 would read 010 as 8, and 12:30 as 750."""
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdigit() else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole)
# A date stays text, which a checkpoint can hold.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse_yaml(text: str | bytes, where: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SettingsError(f"{where} isn't valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = str(error).splitlines()[0]
        raise SettingsError(f"{where} isn't YAML text in UTF-8: {reason}.") from None


def read_config(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The values in a YAML file or a shipped config, not yet checked."""
    path, names = Path(source).expanduser(), shipped.configs()
    if not path.is_file():
        if path.as_posix() not in names:
            raise FileError(
                f"{source} is neither a file nor a shipped config."
                f"{did_you_mean(str(source), names)} `kerasrl list` shows them all."
            )
        path = names[path.as_posix()]
    if path.stat().st_size > _MOST_BYTES:
        raise SettingsError(
            f"{path} is over {_MOST_BYTES:,} bytes, which is too long for a config."
        )
    values = parse_yaml(path.read_bytes(), path)
    if not isinstance(values, dict):
        raise SettingsError(f"{path} must hold lines of `name: value`, such as `agent: dqn`.")
    demos = values.get("demos")
    if isinstance(demos, str) and is_demonstrations(path.parent / demos):
        values["demos"] = str(path.parent / demos)
    return values


def is_demonstrations(path: Path) -> bool:
    """A folder that merely shares a shipped name, as a task's folder of configs does, isn't."""
    return path.is_file() or (path.is_dir() and path.name not in shipped.demonstrations())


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
