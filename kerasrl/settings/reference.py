"""Prints docs/settings.md from the declarations."""

import json
from collections import defaultdict
from collections.abc import Iterable

from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.markets import PortfolioSettings, TradingSettings
from kerasrl.settings.registry import AGENTS
from kerasrl.settings.schema import Settings

_MARKETS: list[type[Settings]] = [TradingSettings, PortfolioSettings]
_HEAD = """# Settings

Each is a keyword of the agent, a line of a config and a key of `--set`. Intervals count environment
steps over all copies. A *reward unit* is the mean size of the rewards; see
[algorithms.md](algorithms.md). A setting marked † can't be changed when a checkpoint is loaded.

<!-- Written by `python -m kerasrl.settings.reference`. -->
"""
_TABLE_HEAD = """
| Setting | Default | Meaning |
|---|---|---|
"""
_SPECIAL_HEAD = """
## Defaults that follow from the observations

Each row that applies replaces the defaults above it. A *screen* is a picture of at least 36 by 36.
*Numbered states* are observations made of categories alone; that row is for epsilon-greedy without
demonstrations. `buffer_size` also shrinks, to keep replay near 2 GB.
`kerasrl config --agent dqn --env ID` prints the result.

| For | Agents | Defaults |
|---|---|---|
"""


def _names(classes: Iterable[type[AgentSettings]]) -> str:
    names = [cls.agent_name for cls in classes]
    return "Every agent" if len(names) == len(AGENTS) else ", ".join(names)


def _defaults(name: str, classes: list[type[AgentSettings]]) -> str:
    """The commonest default, and then who has another."""
    holders: dict[str, list[str]] = defaultdict(list)
    for cls in classes:
        holders[json.dumps(cls.model_fields[name].default)].append(cls.agent_name)
    usual = max(holders, key=lambda value: len(holders[value]))
    parts = [f"`{usual}`", *(f"{', '.join(v)}: `{k}`" for k, v in holders.items() if k != usual)]
    for case in ("single_env", "demos"):
        changed: dict[str, list[type[AgentSettings]]] = defaultdict(list)
        for cls in classes:
            if name in (defaults := getattr(cls, f"{case}_defaults")):
                changed[json.dumps(defaults[name])].append(cls)
        parts += [f"{_names(who)} with `{case}`: `{value}`" for value, who in changed.items()]
    return "; ".join(parts)


def reference_page() -> str:
    """A table for each set of agents that share settings."""
    owners: dict[tuple[str, str], list[type[AgentSettings]]] = defaultdict(list)
    special: dict[tuple[str, str], list[type[AgentSettings]]] = defaultdict(list)
    for cls in AGENTS.values():
        for name in cls.model_fields:
            owners[name, cls.help(name)].append(cls)
        for case, values in cls.special_defaults.items():
            listed = ", ".join(f"`{name}: {json.dumps(value)}`" for name, value in values.items())
            special[case, listed].append(cls)
    tables: dict[str, str] = defaultdict(str)
    for (name, meaning), classes in sorted(owners.items(), key=lambda item: -len(item[1])):
        mark = " †" if classes[0].is_fixed(name) else ""
        tables[_names(classes)] += f"| `{name}`{mark} | {_defaults(name, classes)} | {meaning} |\n"
    sections = "".join(f"\n## {who}\n{_TABLE_HEAD}{rows}" for who, rows in tables.items())
    cases = "".join(f"| {case} | {_names(who)} | {x} |\n" for (case, x), who in special.items())
    return _HEAD + sections + _SPECIAL_HEAD + cases + _markets()


def _markets() -> str:
    """A row that only one of the two has names it."""

    def row(cls: type[Settings], name: str) -> str:
        return f"| `{name}` | `{json.dumps(cls.model_fields[name].default)}` | {cls.help(name)}"

    rows = [[row(cls, name) for name in cls.model_fields] for cls in _MARKETS]
    lines = [f"{x} |\n" for x in rows[0] if x in rows[1]]
    for cls, own, other in zip(_MARKETS, rows, rows[::-1], strict=True):
        lines += [f"{x} Only in {cls.agent_name}. |\n" for x in own if x not in other]
    head = "\n## Trading-v0 and Portfolio-v0\n\nThese go in `env_kwargs`.\n"
    return head + _TABLE_HEAD + "".join(lines)


if __name__ == "__main__":
    print(reference_page(), end="")
