"""Learning curves as a figure, with a panel for each environment."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kerasrl.checkpoint.atomic import replacing
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import DemonstrationsError, FileError, SettingsError
from kerasrl.experiments.curves import Run, band, pooled, read_runs, score_of, with_points
from kerasrl.experiments.outputs import check_is_new

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_AXES = {"steps": "environment steps", "seconds": "seconds", "updates": "updates"}
_RETURNS = {"eval_return": "evaluation return", "mean_return": "training return"}
_PLAIN_TEXT: Any = {"text.parse_math": False, "text.usetex": False}  # a name may hold a $
_UNDER: Any = {"loc": "upper left", "bbox_to_anchor": (0, -0.14)}
_MARKERS = ("", "o", "s", "^", "x")  # tell curves apart once the ten colours are used up

type Source = str | os.PathLike[str]


def plot(
    runs: Source | Iterable[Source],
    out: Source | None = None,
    *,
    x: str = "steps",
    y: str | None = None,
    demos: Source | None = None,
    title: str | None = None,
    overwrite: bool = False,
) -> Figure:
    """Draws run folders, and writes the figure to `out` if that is given.

    `y` is a column of metrics.csv: by default the evaluations' return, or without any, that of
    training. `demos` puts those demonstrations' score in place of the runs' own.
    """
    if x not in _AXES:
        raise SettingsError(f"x must be one of {', '.join(_AXES)}, not {x!r}.")
    path = None if out is None else Path(out).expanduser()
    if path is not None:
        if path.suffix[1:].lower() not in _FORMATS:
            raise FileError(f"A plot's name must end in .png, .svg, .pdf or .jpg, unlike {path}.")
        check_is_new(path, overwrite)
    read = read_runs(map(Path, [runs] if isinstance(runs, str | os.PathLike) else runs))
    y = y or max(_RETURNS, key=lambda name: sum(len(run.curve(x, name)[0]) > 0 for run in read))
    panels: dict[str, list[Run]] = {}
    for run in with_points(read, x, y):
        panels.setdefault(run.env, []).append(run)
    scores = _scores(panels, demos) if y in _RETURNS else {}

    with matplotlib.rc_context(_PLAIN_TEXT):
        across = math.ceil(math.sqrt(len(panels)))
        down = math.ceil(len(panels) / across)
        pools = {env: pooled(its_runs) for env, its_runs in panels.items()}
        most_labels = max(len(pool) + len(scores.get(env, [])) for env, pool in pools.items())
        longest = max(len(label) for pool in pools.values() for label in pool)
        is_crowded = most_labels > 5 or longest > 32  # then legends go under their panels
        height = 4.2 + 0.22 * most_labels * is_crowded
        figure = Figure((7 * across, height * down), dpi=130, layout="constrained")
        for index, (env, pool) in enumerate(pools.items(), 1):
            axes = figure.add_subplot(down, across, index)
            legend = _draw_panel(axes, pool, x, y, scores.get(env, []))
            axes.legend(*legend, frameon=False, **(_UNDER if is_crowded else {}))
            axes.set_title(title if title is not None and len(panels) == 1 else env)
        if title and len(panels) > 1:
            figure.suptitle(title)
        if path is not None:
            with replacing(path) as partial:
                figure.savefig(partial, format=path.suffix[1:].lower(), bbox_inches="tight")
    return figure


def _scores(panels: dict[str, list[Run]], source: Source | None) -> dict[str, list[float]]:
    """The demonstrators' mean returns, by environment."""
    if source is None:
        return {
            env: sorted({run.demonstrator for run in runs if np.isfinite(run.demonstrator)})
            for env, runs in panels.items()
        }
    demos = Demonstrations.load(source)
    if np.isnan(score := score_of(demos)):
        raise DemonstrationsError(f"{source} holds no rewards, so it has no score to draw.")
    envs = [env for env in panels if not env or demos.env_id in (None, env.rpartition(":")[2])]
    if not envs:
        raise DemonstrationsError(f"{source} is of {demos.env_id}, and none of the runs is.")
    return _scores(panels, None) | {env: [score] for env in envs}


def _draw_panel(
    axes: Axes, pool: dict[str, list[Run]], x: str, y: str, scores: Sequence[float]
) -> tuple[list[Any], list[str]]:
    """Returns what the legend shows."""
    handles, labels = [], []
    for index, (label, group) in enumerate(pool.items()):
        style = {"color": f"C{index % 10}", "marker": _MARKERS[index // 10 % len(_MARKERS)]}
        has_no_steps = not any(run.columns["steps"].any() for run in group)
        curves = [run.curve(x, y) for run in group]
        if all(len(xs) == 1 for xs, _ in curves):
            handles.append(_draw_points(axes, curves, style["color"], has_no_steps))
        else:
            handles.append(_draw_band(axes, curves, style))
        labels.append(label)
    for score in scores:
        handles.append(axes.axhline(score, color="0.35", linestyle="--", linewidth=1.2, zorder=1))
        labels.append(
            f"demonstrator, {score:,.0f}" if abs(score) >= 100 else f"demonstrator, {score:.3g}"
        )
    axes.set(xlabel=_AXES[x], ylabel=_RETURNS.get(y, y))
    if axes.get_xlim()[1] < 1 and x != "seconds":  # only cloning, which takes no steps
        axes.set_xticks([0])
    if x != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return handles, labels


def _draw_band(axes: Axes, curves: Sequence[Any], style: dict[str, Any]) -> Any:
    """The mean, dotted where some of the runs are missing, on the range from worst to best."""
    pool = band(curves)
    axes.fill_between(pool.x, pool.low, pool.high, color=style["color"], alpha=0.18, linewidth=0)
    if not pool.has_all.all():
        axes.plot(pool.x, pool.mean, color=style["color"], linestyle=":")
    return axes.plot(pool.x[pool.has_all], pool.mean[pool.has_all], markevery=0.1, **style)[0]


def _draw_points(axes: Axes, curves: Sequence[Any], colour: str, is_final: bool) -> Any:
    """Runs with one score each. That of cloning is final, so it is drawn right across."""
    xs, ys = np.array(curves)[:, :, 0].T
    if is_final:
        axes.axhline(ys.mean(), color=colour, linestyle="-.", linewidth=1.2)
        axes.axhspan(ys.min(), ys.max(), color=colour, alpha=0.1, linewidth=0)
    axes.vlines(xs.mean(), ys.min(), ys.max(), color=colour)
    return axes.plot(xs.mean(), ys.mean(), "o", color=colour, linestyle="-." if is_final else "")[0]
