"""Learning curves read from run folders, and pooled over seeds."""

import csv
import json
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kerasrl.callbacks.run_folder import RunFolder
from kerasrl.checkpoint import file
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import FileError
from kerasrl.settings.config import read_config
from kerasrl.settings.registry import AGENTS

# How long a run went on, by resuming or by stopping early, doesn't change the curve so far.
_NOT_COMPARED = ("seed", "steps")
_MOST_POINTS, _MOST_DIFFERENCES, _LONGEST_LABEL = 2_000, 3, 70


@dataclass(frozen=True)
class Run:
    name: str
    columns: dict[str, np.ndarray]
    config: dict[str, Any]  # empty for a table with no run folder
    env: str = ""
    demonstrator: float = np.nan  # the demonstrations' mean return

    def curve(self, x: str, y: str) -> tuple[np.ndarray, np.ndarray]:
        """The points that have both. Of several at one `x`, the last counts."""
        if not self.columns.keys() >= {x, y}:
            return np.zeros(0), np.zeros(0)
        has_both = np.isfinite(self.columns[x]) & np.isfinite(self.columns[y])
        xs, last = np.unique(self.columns[x][has_both][::-1], return_index=True)
        return xs, self.columns[y][has_both][::-1][last]


class Band(NamedTuple):
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    has_all: np.ndarray  # whether every run covers the point


def read_runs(sources: Iterable[str | Path]) -> list[Run]:
    """Each source is a run folder, a folder with run folders in it, or a CSV file of metrics."""
    tables: dict[Path, Path] = {}
    for source in sources:
        path = Path(source).expanduser()
        if not path.exists():
            raise FileError(f"There is no run folder {source}.")
        own = RunFolder(path).metrics
        found = [path] if path.is_file() else [own] if own.exists() else path.rglob(own.name)
        if not (found := sorted(found)):
            raise FileError(f"{source} holds no run: there is no {own.name} in it or below it.")
        tables |= {table.resolve(): table for table in found}
    return [_read_run(table) for table in tables.values()]


def _read_run(table: Path) -> Run:
    folder, columns = RunFolder(table.parent), _read_table(table)
    if table != folder.metrics:
        return Run(str(table), columns, {})
    if not folder.config.exists():
        return Run(str(folder.path), columns, {})
    config, score = read_config(folder.config), np.nan
    if config.get("demos") and folder.demonstrations.exists():
        # Every config names its own copy, so only the contents tell two sets apart.
        demos = Demonstrations.load(folder.demonstrations)
        score, checksum = score_of(demos), zlib.crc32(demos.episodes.actions.tobytes())
        config["demos"] = _Demos(len(demos), f"{score:.1f}", checksum)
    env = config.get("env")
    if env is None and folder.checkpoint.exists():
        env = file.header_of(folder.checkpoint)["env_name"]
    return Run(str(folder.path), columns, config, str(env or ""), score)


def score_of(demos: Demonstrations) -> float:
    """The mean return of the episodes that have rewards; NaN if none has."""
    known = demos.returns[np.isfinite(demos.returns)]
    return float(known.mean()) if len(known) else np.nan


class _Demos(NamedTuple):
    episodes: int
    score: str
    checksum: int


def _read_table(path: Path) -> dict[str, np.ndarray]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        # A run that is going on, or was killed, may have an unfinished last row.
        reader = csv.DictReader(line for line in lines if line.endswith("\n"))
        rows, names = list(reader), reader.fieldnames or []
    except UnicodeDecodeError, csv.Error:
        names = ["not text"]
    if names and "steps" not in names:
        raise FileError(f"{path} isn't a run folder, or a table of metrics with a `steps` column.")
    return {name: np.array([_number(row[name]) for row in rows]) for name in names}


def _number(cell: str | None) -> float:
    try:
        return float(cell or "nan")
    except ValueError:
        return np.nan


def with_points(runs: Sequence[Run], x: str, y: str) -> list[Run]:
    """Warns of those left out."""
    has_points = [len(run.curve(x, y)[0]) > 0 for run in runs]
    if not any(has_points):
        names = {name for run in runs for name in run.columns if len(run.curve(x, name)[0])}
        there = f" There are: {', '.join(sorted(names))}." if names else ""
        raise FileError(f"No {y} by {x} is logged in {', '.join(r.name for r in runs)}.{there}")
    for run, has in zip(runs, has_points, strict=True):
        if not has:
            warnings.warn(f"{run.name} has logged no {y} by {x}, and is left out.", stacklevel=2)
    return [run for run, has in zip(runs, has_points, strict=True) if has]


def pooled(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs whose configs differ only by seed, under a label that tells them from the others."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        key = json.dumps(_compared(run), sort_keys=True, default=str) if run.config else run.name
        groups.setdefault(key, []).append(run)
    firsts = [group[0] for group in groups.values()]
    labels = [_label(run, firsts) for run in firsts]
    labelled = {}
    for label, group in zip(labels, groups.values(), strict=True):
        name = label if labels.count(label) == 1 else f"{label} ({group[0].name})"
        are_seeds = len({str(run.config.get("seed")) for run in group}) == len(group)
        size = f", {len(group)} {'seeds' if are_seeds else 'runs'}" if len(group) > 1 else ""
        labelled[name + size] = group
    return labelled


def _compared(run: Run) -> dict[str, Any]:
    values = {name: value for name, value in run.config.items() if name not in _NOT_COMPARED}
    inner = values.pop("env_kwargs", None)
    return values | {
        f"env_kwargs.{k}": v for k, v in (inner if isinstance(inner, dict) else {}).items()
    }


def _label(run: Run, others: Sequence[Run]) -> str:
    """The agent, and the settings in which it differs from others of its kind."""
    if not run.config:
        return run.name
    agent, ours = str(run.config.get("agent")), _compared(run)
    theirs = [_compared(x) for x in others if x.config.get("agent") == run.config.get("agent")]
    names = dict.fromkeys(name for values in theirs for name in values)
    differing = [n for n in names if any(values.get(n) != ours.get(n) for values in theirs)]
    agent = AGENTS[agent].agent_name if agent in AGENTS else agent
    label = ", ".join([agent, *(f"{n.split('.')[-1]}={_shown(ours.get(n))}" for n in differing)])
    is_short = len(differing) <= _MOST_DIFFERENCES and len(label) <= _LONGEST_LABEL
    return label if is_short else f"{agent} ({run.name})"


def _shown(value: Any) -> str:
    if isinstance(value, _Demos):
        return f"{value.episodes} scoring {value.score}"
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def band(curves: Sequence[tuple[np.ndarray, np.ndarray]]) -> Band:
    """The mean and range of the curves that cover each point. None is extended past its ends."""
    grid = np.unique(np.concatenate([xs for xs, _ in curves]))
    if len(grid) > _MOST_POINTS and len(curves) > 1:
        ends = [xs[[0, -1]] for xs, _ in curves]
        grid = np.union1d(grid[:: len(grid) // _MOST_POINTS], np.concatenate(ends))
    values = np.array([np.interp(grid, *curve, left=np.nan, right=np.nan) for curve in curves])
    mean, low, high = (summary(values, axis=0) for summary in (np.nanmean, np.nanmin, np.nanmax))
    return Band(grid, mean, low, high, np.isfinite(values).all(axis=0))
