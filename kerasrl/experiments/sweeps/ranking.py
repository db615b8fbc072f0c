"""A sweep's trials in order, with intervals over their seeds."""

import csv
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kerasrl.checkpoint.atomic import replacing
from kerasrl.experiments.sweeps.ledger import Ledger, trial_name

FINISHED = "finished"


class Row(NamedTuple):
    """`low` and `high` bound the mean's 95% interval, and are NaN with one seed."""

    name: str
    status: str
    mean: float
    low: float
    high: float
    scores: list[float]
    settings: dict[str, Any]


def interval(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean, and its 95% interval by Student's t."""
    n, mean = len(scores), float(np.mean(scores)) if scores else math.nan
    if n < 2:
        return mean, math.nan, math.nan
    # With t = sqrt(n - 1) tan(angle), the angle's density is proportional to cos^(n - 2).
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (n - 2))
    t = math.sqrt(n - 1) * math.tan(np.interp(0.95, mass / mass[-1], edges[1:]))
    half = t * float(np.std(scores, ddof=1)) / math.sqrt(n)
    return mean, mean - half, mean + half


def ranked(ledger: Ledger, shares: Sequence[float]) -> list[Row]:
    """Those that went further come first, since scores after different steps don't compare."""
    keyed = []
    for number, trial in enumerate(ledger.trials):
        status = f"stopped at {shares[trial.stage]:.0%}" if trial.is_stopped else FINISHED
        scores = [] if trial.error else trial.scores_after(trial.stage)
        status = status if scores else "failed"
        row = Row(trial_name(number), status, *interval(scores), scores, trial.settings)
        earlier = [-np.mean(trial.scores_after(s) or 0) for s in range(trial.stage, -1, -1)]
        # Of equal scores, as at a task's ceiling, the one that got there sooner leads.
        keyed.append(((not scores, -trial.stage, *earlier), row))
    return [row for _, row in sorted(keyed, key=lambda pair: pair[0])]


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def described(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_shown(value)}" for name, value in settings.items())


def _figure(number: float) -> str:
    if math.isnan(number):
        return "-"
    return f"{number:.1f}" if abs(number) >= 100 else f"{number:.3g}"


@dataclass(frozen=True, repr=False)
class SweepResult:
    """`rows` has the best trial first. The paths are of what the sweep wrote."""

    rows: list[Row]
    table: Path
    plot: Path
    best: Path

    def write_table(self) -> None:
        with replacing(self.table) as partial, partial.open("w", newline="", encoding="utf-8") as f:
            writer = csv.writer(f)
            names = ["rank", "trial", "status", "seeds", "mean", "low", "high"]
            writer.writerow([*names, *self.rows[0].settings])
            for rank, row in enumerate(self.rows, 1):
                numbers = ["" if math.isnan(x) else x for x in (row.mean, row.low, row.high)]
                settings = map(_shown, row.settings.values())
                writer.writerow([rank, row.name, row.status, len(row.scores), *numbers, *settings])

    def __repr__(self) -> str:
        lines = [["trial", "score", "95% interval", "seeds", "status", *self.rows[0].settings]]
        for row in self.rows:
            span = "-" if math.isnan(row.low) else f"{_figure(row.low)} to {_figure(row.high)}"
            cells = [row.name, _figure(row.mean), span, str(len(row.scores)), row.status]
            lines.append([*cells, *map(_shown, row.settings.values())])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
        )
