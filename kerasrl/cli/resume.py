"""kerasrl resume"""

from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId
from kerasrl.errors import FileError, SettingsError


def resume(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Train N more, not to the planned end.")
    ] = None,
    assignments: Assignments = None,
    env: EnvId = None,
) -> None:
    """Go on with a run, exactly as if it had never stopped."""
    from kerasrl.callbacks.run_folder import RunFolder
    from kerasrl.cli.session import open_agent, run
    from kerasrl.experiments.loading import checkpoint_path
    from kerasrl.settings.config import count, read_config

    if folder.is_file():
        raise FileError(f"{folder} is a file. `kerasrl resume` takes the run's folder.")
    more = None if steps is None else count("--steps", steps)
    path, config_path = checkpoint_path(folder), RunFolder(folder).config
    # A checkpoint imports nothing. The run's config may, as it did for `train`.
    config = read_config(config_path) if config_path.exists() else {}
    code = {"wrappers": config["wrappers"]} if config.get("wrappers") else {}
    if ":" in str(config.get("network")):
        code["network"] = config["network"]
    agent = open_agent(path, env or config.get("env"), assignments, **code)

    if more is None:
        more = max(0, count("steps", config.get("steps", agent.planned_steps)) - agent.steps)
    if more or agent.pretrain_updates_left:
        print(f"Resuming {path} at step {agent.steps:,}", flush=True)
        run(agent, more, folder)
    elif assignments:
        raise SettingsError(f"{folder} is at its planned end, so --set needs --steps N too.")
    else:
        print(f"{folder} is at its planned end, step {agent.steps:,}. --steps N trains N more.")
