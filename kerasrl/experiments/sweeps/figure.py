"""A sweep's plot: the ranking, beside the leading trials' learning curves."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kerasrl.checkpoint.atomic import replacing
from kerasrl.experiments.curves import band, read_runs
from kerasrl.experiments.sweeps.ranking import FINISHED, Row

_MOST_ROWS, _MOST_CURVES = 25, 5


def draw(rows: Sequence[Row], folder: Path, title: str, path: Path) -> None:
    shown = [row for row in rows if row.scores][:_MOST_ROWS]
    leaders = [row for row in shown if row.status == FINISHED][:_MOST_CURVES]
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        figure = Figure((12, max(4.2, 1.4 + 0.26 * len(shown))), dpi=130, layout="constrained")
        ranking, curves = figure.subplots(1, 2)
        _draw_ranking(ranking, shown, len(leaders))
        _draw_curves(curves, leaders, folder)
        for axes in (ranking, curves):
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
        figure.suptitle(title)
        with replacing(path) as partial:
            figure.savefig(partial, format="png")


def _draw_ranking(axes: Axes, rows: Sequence[Row], coloured: int) -> None:
    for place, row in enumerate(rows):
        colour = f"C{place}" if place < coloured else "0.3" if row.status == FINISHED else "0.65"
        if not math.isnan(row.low):
            axes.hlines(place, row.low, row.high, color=colour, linewidth=1.2)
        axes.plot(row.scores, [place] * len(row.scores), "|", color=colour, markersize=9)
        axes.plot(row.mean, place, "o", color=colour)
    labels = [row.name if row.status == FINISHED else f"{row.name}, {row.status}" for row in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="score: each seed, their mean, its 95% interval")
    # With two or three seeds an interval can be so long that it would squeeze all else together.
    scores = [score for row in rows for score in row.scores]
    if spread := max(scores) - min(scores):
        left, right = axes.get_xlim()
        axes.set_xlim(max(left, min(scores) - spread / 2), min(right, max(scores) + spread / 2))


def _draw_curves(axes: Axes, rows: Sequence[Row], folder: Path) -> None:
    for place, row in enumerate(rows):
        runs = read_runs(sorted((folder / row.name).glob("*/metrics.csv")))
        curves = [run.curve("steps", "mean_return") for run in runs]
        if curves := [curve for curve in curves if len(curve[0])]:
            pool, colour = band(curves), f"C{place}"
            axes.fill_between(pool.x, pool.low, pool.high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(pool.x, pool.mean, color=colour, label=row.name)
    axes.set(xlabel="environment steps", ylabel="training return: mean and range of the seeds")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_visible(bool(axes.lines))  # cloning takes no steps
    if axes.lines:
        axes.legend(frameon=False)
