"""kerasrl sweep"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import AgentName, Assignments, ConfigName, EnvId, config_values


def sweep(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or one to continue.")],
    config: ConfigName = None,
    agent: AgentName = None,
    env: EnvId = None,
    assignments: Assignments = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="Steps of each run.")] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each trial.")] = 3,
    space: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings to search, in YAML.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Settings to try; 20 if unset.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of each run; as in train if unset.")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="A Ray cluster; a private one if unset.")
    ] = None,
) -> None:
    """Train several seeds, or search settings, side by side on Ray."""
    from kerasrl.experiments import sweeps

    values = config_values(config, assignments, agent=agent, env=env, steps=steps)
    try:
        result = sweeps.sweep(
            values, out, seeds=seeds, space=space, trials=trials, threads=threads, address=address
        )
    except KeyboardInterrupt, SystemExit:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    print(f"\n{result}\n\nTable: {result.table}\nPlot: {result.plot}\nBest config: {result.best}")
