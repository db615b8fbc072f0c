"""kerasrl plot"""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import Overwrite


def plot(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Run folders, or folders of them.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf; a new curves-N.png if unset."),
    ] = None,
    x: Annotated[
        str, typer.Option("--x", metavar="AXIS", help="steps, seconds or updates.")
    ] = "steps",
    y: Annotated[
        str | None,
        typer.Option("--y", metavar="COLUMN", help="A column of metrics.csv; the return if unset."),
    ] = None,
    demos: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Draw these demonstrations' score, not the runs' own."),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The title.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw learning curves, with seeds pooled into a band."""
    from kerasrl.experiments import plotting

    names = (Path(f"curves-{number}.png") for number in itertools.count(1))
    out = out or next(name for name in names if not name.exists())
    plotting.plot(runs, out, x=x, y=y, demos=demos, title=title, overwrite=overwrite)
    print(f"Saved {out}")
