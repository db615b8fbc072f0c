"""The settings to search: for each a list of choices, or a range."""

import json
import math
import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pydantic

from kerasrl.errors import FileError, SettingsError
from kerasrl.settings.config import Config
from kerasrl.settings.schema import Real
from kerasrl.settings.yaml_text import parse_yaml

_FORMS = "a list of choices such as [32, 64], or a range such as {low: 1e-4, high: 1e-2, log: true}"
_NOT_SEARCHED = {
    "seed": "every trial runs the same seeds",
    "steps": "trials are compared after the same steps",
    "agent": "give each agent a sweep of its own",
    "env": "returns in different environments don't compare",
}


class Range(pydantic.BaseModel, extra="forbid", allow_inf_nan=False):
    low: Real
    high: Real
    log: bool = False
    whole: bool | None = None  # as the setting is, if unset


@dataclass(frozen=True)
class Space:
    dimensions: dict[str, list[Any] | Range]

    @classmethod
    def read(
        cls, source: Mapping[str, Any] | str | os.PathLike[str], values: Mapping[str, Any]
    ) -> Self:
        """Checked against the config's `values`."""
        entries: Any = source
        where = "The space"
        if not isinstance(source, Mapping):
            path, where = Path(source).expanduser(), str(source)
            if not path.is_file():
                raise FileError(f"There is no file {source} of settings to search.")
            entries = parse_yaml(path.read_bytes(), path)
        if not isinstance(entries, Mapping) or not entries:
            raise SettingsError(f"{where} must give, for each setting to search, {_FORMS}.")
        try:
            space = cls({str(name): _dimension(str(name), x) for name, x in entries.items()})
            space._check(values)
        except SettingsError as error:
            raise SettingsError(f"{where}: {error}") from None
        return space

    def _check(self, values: Mapping[str, Any]) -> None:
        for name, dimension in self.dimensions.items():
            if isinstance(dimension, Range):
                _settle(name, dimension, values)
        extremes = {name: _extremes(dimension) for name, dimension in self.dimensions.items()}
        # A value may need another setting's, so it is enough that it works in some company.
        companies = [{}, *({n: x[end] for n, x in extremes.items()} for end in (0, -1))]
        for name, choices in extremes.items():
            for choice in choices:
                errors = [_refusal(applied(values, one | {name: choice})) for one in companies]
                if all(errors):
                    raise SettingsError(errors[0])

    @property
    def size(self) -> float:
        return math.prod(
            len(x) if isinstance(x, list) else x.high - x.low + 1 if x.whole else math.inf
            for x in self.dimensions.values()
        )

    def example(self) -> dict[str, Any]:
        return {name: _extremes(dimension)[0] for name, dimension in self.dimensions.items()}

    def plain(self) -> dict[str, Any]:
        return {n: x if isinstance(x, list) else x.model_dump() for n, x in self.dimensions.items()}

    def settings_at(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """A point has a number for each range, and an index for each list."""
        chosen = {}
        for name, x in self.dimensions.items():
            if isinstance(x, list):
                chosen[name] = x[point[name]]
            elif x.whole:
                chosen[name] = point[name]
            else:  # few digits, so that the table shows what was run
                digits = 3 + math.ceil(max(0, math.log10(abs(point[name]) / (x.high - x.low) or 1)))
                chosen[name] = min(max(float(f"{point[name]:.{digits}g}"), x.low), x.high)
        return chosen


def applied(values: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """A dotted name, such as env_kwargs.gravity, reaches inside."""
    result = deepcopy(dict(values))
    for key, value in settings.items():
        *outer, name = key.split(".")
        level = result
        for part in outer:
            level[part] = level.get(part) or {}
            if not isinstance(level := level[part], dict):
                raise SettingsError(f"{key}: {part} has nothing inside it to set.")
        level[name] = value
    return result


def _dimension(name: str, entry: Any) -> list[Any] | Range:
    if name in _NOT_SEARCHED:
        raise SettingsError(f"{name} can't be searched: {_NOT_SEARCHED[name]}.")
    if isinstance(entry, list | tuple) and entry:
        texts = dict.fromkeys(json.dumps(as_plain(name, choice)) for choice in entry)
        return [json.loads(text) for text in texts]
    try:
        span = Range.model_validate(entry)
    except pydantic.ValidationError:
        raise SettingsError(f"{name} needs {_FORMS}, not {entry!r}.") from None
    if span.low >= span.high:
        raise SettingsError(f"{name} needs its low below its high.")
    if span.log and span.low <= 0:
        raise SettingsError(f"{name} needs a low above 0 for log: true.")
    if span.whole is None and "." in name:  # no setting says what an argument takes
        span.whole = all(isinstance(entry[end], int) for end in ("low", "high"))
    return span


def _settle(name: str, span: Range, values: Mapping[str, Any]) -> None:
    """Finds whether the setting takes only whole numbers."""
    if span.whole is None:
        fields = type(Config.parse(values).settings).model_fields
        kinds = str(fields[name].annotation) if name in fields else ""
        span.whole = "int" in kinds and "float" not in kinds
    if span.whole and not (span.low.is_integer() and span.high.is_integer()):
        raise SettingsError(f"{name} takes whole numbers, so its low and high must be whole.")


def _extremes(dimension: list[Any] | Range) -> list[Any]:
    if isinstance(dimension, list):
        return dimension
    return [int(x) if dimension.whole else x for x in (dimension.low, dimension.high)]


def _refusal(values: Mapping[str, Any]) -> str:
    try:
        Config.parse(values)
    except SettingsError as error:
        return str(error)
    return ""


def as_plain(name: str, value: Any) -> Any:
    """As YAML can hold it, with paths as text."""

    def simplified(thing: Any) -> Any:
        return thing.item() if getattr(thing, "shape", None) == () else os.fspath(thing)

    try:
        return json.loads(json.dumps(value, default=simplified))
    except TypeError, ValueError:
        raise SettingsError(
            f"{name} holds an object, but a sweep's settings must fit in a config. Name your own "
            "code as `module:name`, and your data by its file."
        ) from None
