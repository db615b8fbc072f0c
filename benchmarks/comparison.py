"""What is compared with what, and the tables and the plot that show it."""

import statistics
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.page import PAGE, write_table
from benchmarks.workloads import WORKLOADS, TimeToSolved

OURS = "kerasrl"
NAMES = {"stable_baselines3": "Stable-Baselines3", "sbx": "SBX", OURS: OURS}
Results = dict[str, dict[str, float]]


class Section(NamedTuple):
    """Each column is a side and its settings. The last is compared with the best of the rest."""

    workloads: list[str]
    columns: list[tuple[str, str]]


def _against_peers(workloads: list[str], theirs: str, ours: str) -> Section:
    return Section(workloads, [("stable_baselines3", theirs), ("sbx", theirs), (OURS, ours)])


_TIMED = [name for name, x in WORKLOADS.items() if isinstance(x, TimeToSolved)]
_TUNED = [name for name in _TIMED if "/" in WORKLOADS[name].config]
SECTIONS = {
    "solved": _against_peers(_TUNED, "tuned", "tuned"),
    "our_settings": _against_peers(_TUNED, "ours", "tuned"),
    "equal": _against_peers([x for x in WORKLOADS if x not in _TIMED], "equal", "equal"),
    "defaults": Section(_TUNED, [(OURS, "default"), (OURS, "tuned")]),
    "untuned": _against_peers([x for x in _TIMED if x not in _TUNED], "default", "default"),
}


class Cell(NamedTuple):
    text: str
    seconds: float  # to solve the task, or for a step
    is_bound: bool  # the median run was stopped unsolved
    runs: list[dict[str, float]]


def _cell(results: Results, side: str, workload: str, settings: str) -> Cell | None:
    runs = [x for key, x in results.items() if key.startswith(f"{side} {workload} {settings} ")]
    if not runs:
        return None
    if workload not in _TIMED:
        rate = statistics.median(run["steps_per_second"] for run in runs)
        return Cell(f"{rate:,.0f}", 1 / rate, False, runs)
    seconds, steps = (statistics.median(run[x] for run in runs) for x in ("seconds", "steps"))
    is_bound = any(not run["solved"] and run["seconds"] <= seconds for run in runs) or (
        2 * sum(run["solved"] for run in runs) <= len(runs)
    )
    text = f"over {seconds:.0f} s" if is_bound else f"{seconds:.1f} s, {steps:,.0f} steps"
    return Cell(text, seconds, is_bound, runs)


def _rows(results: Results, section: Section) -> dict[str, list[Cell]]:
    rows = {
        name: [_cell(results, side, name, settings) for side, settings in section.columns]
        for name in section.workloads
    }
    return {name: cells for name, cells in rows.items() if all(cells)}


def publish(results: Results) -> None:
    """A section is written only when all of its workloads have results."""
    for name, section in SECTIONS.items():
        rows = _rows(results, section)
        if len(rows) < len(section.workloads):
            continue
        lines, ratios = [], []
        for workload, cells in rows.items():
            best = min(cells[:-1], key=lambda cell: cell.seconds)
            ratios.append(best.seconds / cells[-1].seconds)
            sign = "under " if cells[-1].is_bound else "over " if best.is_bound else ""
            seeds = ", ".join(dict.fromkeys(str(len(cell.runs)) for cell in cells))
            lines.append(
                [f"`{workload}`", *(x.text for x in cells), f"{sign}{ratios[-1]:.1f}x", seeds]
            )
        mean = f"{statistics.geometric_mean(ratios):.1f}x"
        lines.append(["Geometric mean", *[""] * len(section.columns), mean, ""])
        heads = [NAMES[side] for side, _ in section.columns]
        heads = ["Defaults", "Shipped config"] if name == "defaults" else heads
        write_table(name, ["Workload", *heads, "Ratio", "Seeds"], lines)
        if name == "solved":
            _plot(rows)


def _plot(rows: dict[str, list[Cell]]) -> None:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for i, (label, colour) in enumerate(zip(NAMES.values(), ("0.75", "0.5", "C3"), strict=True)):
        cells = [row[i] for row in rows.values()]
        places = [place + 0.27 * (i - 1) for place in range(len(cells))]
        bars = axes.barh(places, [x.seconds for x in cells], 0.25, color=colour, label=label)
        axes.bar_label(bars, [x.text.partition(",")[0] for x in cells], padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_xlabel("Seconds to a solved task, median of the seeds")
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(PAGE.parent / "images/time-to-solved.png", dpi=110)
