"""Prints docs/settings.md from the declarations."""

import json

from kerasrl.settings.dqn import DQNSettings
from kerasrl.settings.registry import AGENTS

_HEAD = """# Settings

Each is a keyword of the agent, a line of a config and a key of `--set`. Intervals count environment
steps over all copies. A *reward unit* is the mean size of the rewards; see
[algorithms.md](algorithms.md). A setting marked † can't be changed when a checkpoint is loaded.

<!-- Written by `python -m kerasrl.settings.reference`. -->

| Setting | Default | Meaning |
|---|---|---|
"""
_SPECIAL_HEAD = """
## Defaults that follow from the observations

Each row that applies replaces the defaults above it. A *screen* is a picture of at least 36 by 36.
`buffer_size` also shrinks, to keep replay near 2 GB. `kerasrl config --agent dqn --env ID` prints
the result.

| For | Defaults |
|---|---|
"""


def reference_page() -> str:
    rows = []
    for name in dict.fromkeys(name for cls in AGENTS.values() for name in cls.model_fields):
        first, *others = (cls for cls in AGENTS.values() if name in cls.model_fields)
        usual = first.model_fields[name].default
        special = {cls.agent_name: cls.model_fields[name].default for cls in others}
        for cls in (first, *others):
            special[f"{cls.agent_name} with `single_env`"] = cls.single_env_defaults.get(
                name, usual
            )
        defaults = [f"`{json.dumps(usual)}`"]
        defaults += [f"{who}: `{json.dumps(x)}`" for who, x in special.items() if x != usual]
        mark = " †" if first.is_fixed(name) else ""
        rows.append(f"| `{name}`{mark} | {'; '.join(defaults)} | {first.help(name)} |\n")
    rows.append(_SPECIAL_HEAD)
    for case, values in DQNSettings.special_defaults.items():
        listed = ", ".join(f"`{name}: {json.dumps(value)}`" for name, value in values.items())
        rows.append(f"| {case} | {listed} |\n")
    return _HEAD + "".join(rows)


if __name__ == "__main__":
    print(reference_page(), end="")
