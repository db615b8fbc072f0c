"""kerasrl resume"""

from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId, Saved
from kerasrl.errors import FileError, SettingsError


def resume(
    source: Saved,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Train N more, not to the planned end.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Go on in this new run folder instead.")
    ] = None,
    assignments: Assignments = None,
    env: EnvId = None,
) -> None:
    """Go on with a run, exactly as if it had never stopped."""
    from kerasrl.callbacks.run_folder import RunFolder
    from kerasrl.cli.session import open_agent, run
    from kerasrl.experiments.loading import checkpoint_path
    from kerasrl.experiments.runs import named_code
    from kerasrl.settings.config import count, read_config

    path, folder = checkpoint_path(source), Path(source).expanduser()
    if out is None and not folder.is_dir():
        raise FileError(
            f"{source} isn't a run's folder. Name that, or a new one to go on in with --out RUN."
        )
    more = None if steps is None else count("--steps", steps)
    config_path = RunFolder(folder).config
    config = read_config(config_path) if config_path.exists() else {}
    agent = open_agent(path, env or config.get("env"), assignments, **named_code(config))

    if agent.settings.agent_name == "BC" and not agent.pretrain_updates_left:
        print(f"{folder} has finished cloning, and BC takes no steps. PPO with demos goes on.")
        return
    if more is None:
        more = max(0, count("steps", config.get("steps", agent.planned_steps)) - agent.steps)
    if more or agent.pretrain_updates_left:
        print(f"Resuming {path} at step {agent.steps:,}", flush=True)
        run(agent, more, out or folder)
    elif assignments or out:
        option = "--out" if out else "--set"
        raise SettingsError(f"{source} is at its planned end, so {option} needs --steps N too.")
    else:
        print(f"{folder} is at its planned end, step {agent.steps:,}. --steps N trains N more.")
