"""kerasrl train"""

import itertools
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import AgentName, Assignments, ConfigName, EnvId, Seed, config_values


def train(
    config: ConfigName = None,
    agent: AgentName = None,
    env: EnvId = None,
    assignments: Assignments = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="Steps to train for.")] = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="The run folder; a new one in runs/ if unset."),
    ] = None,
) -> None:
    """Train an agent into a new run folder."""
    from kerasrl.callbacks.run_folder import RunFolder
    from kerasrl.cli.session import run
    from kerasrl.experiments.building import from_values

    values = config_values(config, assignments, agent=agent, env=env, steps=steps, seed=seed)
    if out is not None:
        RunFolder(out).check_is_free()
    built = from_values(values)
    s = built.settings
    out = out or _new_folder(f"{built.env_name}-{s.agent_name}")
    print(f"{s.agent_name} on {built.env_name}, seed {s.seed}, into {out}", flush=True)
    if describe := getattr(built.collector.source.first.unwrapped, "describe_prices", None):
        print(describe(), flush=True)
    if built.demos is not None:
        print(f"Demonstrations: {built.demos}", flush=True)
    run(built, built.planned_steps, out)


def _new_folder(name: str) -> Path:
    """Making the folder claims its number, even against a run that starts at the same moment."""
    name = re.sub(r"\W+", "-", name).lower()
    Path("runs").mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = Path("runs") / f"{name}-{number}"
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
