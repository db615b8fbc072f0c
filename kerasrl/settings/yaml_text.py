"""YAML as people write it, within the bounds of docs/limits.md."""

import re
from typing import Any, NoReturn

import yaml

from kerasrl.errors import SettingsError

MOST_BYTES = 1_000_000
_MOST_VALUES, _DEEPEST = 100_000, 30
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
# What to do about a problem, by a part of its wording.
_ADVICE = {
    r"character '\t'": "Use spaces, not tabs",
    "character '`'": "Take out the lines of ```",
    "escape": "Write a Windows path with / or in single quotes",
}


def _refuse(problem: str, mark: Any = None) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_size(values: int = 0, characters: int = 0, depth: int = 0) -> None:
    if values > _MOST_VALUES:
        _refuse(f"it expands to over {_MOST_VALUES:,} values")
    if characters > MOST_BYTES:
        _refuse(f"it expands to over {MOST_BYTES:,} characters")
    if depth > _DEEPEST:
        _refuse(f"it is nested over {_DEEPEST} deep")


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would misread in silence, or never finish."""

    _depth = _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth, self._values = self._depth + 1, self._values + 1
        _check_size(self._values, depth=self._depth)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if node.style is None and node.value.startswith(tuple("\u2018\u2019\u201c\u201d\u201e")):
            _refuse("it has curly quotation marks. Type straight ones", node.start_mark)
        if node.style is None and "\xa0" in node.value:
            _refuse("it has a no-break space. Type a plain one", node.start_mark)
        if node.style == '"' and re.match(r"[A-Z]:[\0-\x1f\x85\u2028\u2029]", node.value):
            _refuse("a backslash in double quotes is an escape", node.start_mark)
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases let a few lines stand for billions of values, so those are counted first."""
        waiting, values, characters, deepest = [(node, 1)], 0, 0, 0
        while waiting:
            inner, depth = waiting.pop()
            if isinstance(inner, yaml.ScalarNode):
                characters += len(inner.value)
            else:
                items = (x for y in inner.value for x in (y if isinstance(y, tuple) else [y]))
                waiting += [(item, depth + 1) for item in items]
                values += len(inner.value)
            deepest = max(deepest, depth)
            _check_size(values)
        _check_size(characters=characters, depth=deepest)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                _refuse(f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 would read 010 as 8, and 12:30 as 750."""
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdigit() else node.value

    def construct_date(self, node: yaml.ScalarNode) -> str:
        """A date stays text, which a checkpoint can hold."""
        return str(self.construct_scalar(node))


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number."""


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_date)
# YAML 1.1 reads 1e-3 as text, and no schema would put that right inside env_kwargs.
yaml.add_implicit_resolver(
    "tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"), _Loader, _Dumper
)


def parse_yaml(text: str | bytes, where: object) -> Any:
    if len(text) > MOST_BYTES:
        raise SettingsError(f"{where} is over {MOST_BYTES:,} bytes, too long for a config.")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "".join(f" {x}." for sign, x in _ADVICE.items() if sign in str(error.problem))
        raise SettingsError(f"{where} isn't valid YAML{line}: {error.problem}.{advice}") from None
    except yaml.YAMLError as error:
        reason = str(error).splitlines()[0]
        raise SettingsError(f"{where} isn't YAML text in UTF-8: {reason}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        # PyYAML converts a value such as `!!bool maybe` unchecked.
        raise SettingsError(f"{where} has a value that YAML can't convert: {error}.") from None


def yaml_line(name: str, value: Any) -> str:
    options: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": 1e9}
    return yaml.dump({name: value}, Dumper=_Dumper, allow_unicode=True, **options).strip()[1:-1]
