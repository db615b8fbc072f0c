"""What `kerasrl inspect` says of demonstrations and checkpoints: as plain values, and as text."""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kerasrl.checkpoint import file
from kerasrl.collection.spaces import MASK, outline, rebuild_space
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import FileError
from kerasrl.experiments.loading import REPLAY_KEYS, checkpoint_path
from kerasrl.settings import shipped
from kerasrl.settings.registry import AGENTS

_LABEL_WIDTH, _WIDTH, _MOST_VALUES = 19, 100, 20


def checkpoint_of(source: str) -> Path | None:
    """None if `source` may be demonstrations."""
    try:
        path = checkpoint_path(source)
    except FileError:
        tasks = {name.partition("/")[0] for name in shipped.configs()}
        like_an_agent = re.fullmatch(r"(\w+)/\w+", source)
        if like_an_agent and like_an_agent[1] in tasks and not Path(source).exists():
            raise
        return None
    is_checkpoint = path != Path(source).expanduser() or file.kind_of(path) == file.CHECKPOINT
    return path if is_checkpoint else None


def of_checkpoint(path: Path) -> dict[str, Any]:
    with file.opened(path, file.CHECKPOINT, left_on_disk=REPLAY_KEYS) as parts:
        header, state, demos = parts["header"], parts["state"], parts["demonstrations"]
    name, best = header["agent"], path.with_name("best.h5")
    facts = {
        "file": str(path),
        "format": "kerasrl checkpoint",
        "agent": AGENTS[name].agent_name if name in AGENTS else name,
        "environment": header["env_name"],
        "observation_space": _space(rebuild_space(header["observation_space"])),
        "action_space": _space(rebuild_space(header["action_space"])),
        "steps": state["steps"],
        "planned_steps": state["planned_steps"] or None,
        "updates": state["updates"],
        "seconds": state["seconds"],
        "score": header["score"],
        "has_replay": bool(state["replay"]["own"]) if state.get("replay") else None,
        "pass_again": [x for x in header["recipe"]["unstored"] if x != "network"] or None,
        "demonstrations": demos and repr(Demonstrations.from_state(demos)).strip("<>"),
    }
    if path.name == "checkpoint.h5" and best.is_file():
        other = file.header_of(best)
        if other["run_id"] == header["run_id"]:
            facts["best"] = {"file": str(best), "score": other["score"]}
    return facts | {"settings": json.loads(json.dumps(header["settings"], default=str))}


def of_demonstrations(demos: Demonstrations) -> dict[str, Any]:
    episodes, returns = demos.episodes, demos.returns[~np.isnan(demos.returns)]
    notes, columns = list(demos.notes), demos.columns
    if unpaid := int(np.isnan(episodes.rewards).sum()):
        notes.append(
            f"{unpaid:,} step(s) have no reward, so they teach only which action to take, and "
            f"{len(demos) - len(returns):,} episode(s) have no return."
        )
    if blind := int((~episodes.terminated & ~episodes.has_last_observation).sum()):
        notes.append(
            f"The last step of {blind:,} episode(s) teaches only its action, since how it ended or "
            "what followed is unknown."
        )
    is_known = demos.action_space is not None
    if not is_known:
        notes.append("The file has no spaces. They are the environment's, if the values fit.")
    return {
        "source": demos.source,
        "format": f"{demos.format} demonstrations",
        "environment": demos.env_id,
        "player": demos.player,
        "episodes": len(demos),
        "steps": demos.steps,
        "returns": _spread(returns) if len(returns) else None,
        "lengths": _spread(episodes.lengths),
        "ends": {
            "terminated": int(episodes.terminated.sum()),
            "truncated": int((episodes.truncated & ~episodes.terminated).sum()),
            "unknown": int(episodes.has_unknown_end.sum()),
        },
        "observation_space": (_space if is_known else outline)(demos.observation_space),
        "action_space": _space(demos.action_space) if is_known else _seen(episodes.actions),
        "has_masks": MASK in episodes.frames or None,
        "columns": columns and columns.used,
        "columns_left_out": columns and columns.left_out,
        "assumed": notes,
    }


def lines(facts: dict[str, Any]) -> Iterator[str]:
    for name, value in facts.items():
        if name == "settings":
            rows = [
                " ".join(f"{k}={json.dumps(v, separators=(',', ':'))}" for k, v in value.items())
            ]
        elif name == "columns":
            rows = [f"{part}: {_text(names)}" for part, names in (value or {}).items()]
        else:
            rows = value if name == "assumed" else [] if value is None else [_text(value)]
        label = name.replace("_", " ").capitalize()
        for row in rows:
            # A file's own text must not steer the terminal.
            row = "".join(x if x.isprintable() else " " for x in row)
            for line in textwrap.wrap(
                row, _WIDTH - _LABEL_WIDTH, break_long_words=False, break_on_hyphens=False
            ):
                yield f"{label:<{_LABEL_WIDTH}}{line}"
                label = ""


def _text(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"
        case list():
            return ", ".join(map(_text, value)) or "none"
        case dict():
            return ", ".join(f"{key} {_text(inner)}" for key, inner in value.items())
    return str(value)


def _spread(values: np.ndarray) -> dict[str, float]:
    return {name: getattr(values, name)().item() for name in ("mean", "std", "min", "max")}


def _space(space: Any) -> str:
    with np.printoptions(precision=4, threshold=_MOST_VALUES, edgeitems=1, suppress=True):
        return re.sub(r"\s+", " ", str(space))


def _seen(actions: np.ndarray) -> str:
    if actions.ndim == 1 and len(values := np.unique(actions)) <= _MOST_VALUES:
        return f"values {', '.join(f'{value:g}' for value in values)}"
    return f"shape {actions.shape[1:]}, from {actions.min():g} to {actions.max():g}"
