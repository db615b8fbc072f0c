"""kerasrl export"""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId, Saved
from kerasrl.errors import EnvError

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

Format = Annotated[
    str | None,
    typer.Option(
        metavar="saved_model|litert|onnx",
        help="By default the ending of PATH decides: none, .tflite or .onnx.",
    ),
]
Mask = Annotated[
    bool | None,
    typer.Option(
        "--mask/--no-mask",
        help="Take an action mask as an input. By default it does if the environment gives one.",
    ),
]


def export(
    source: Saved,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The new file or folder.")],
    format: Format = None,
    mask: Mask = None,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Write a model from observations to actions that runs without kerasrl."""
    from kerasrl.experiments import exporting

    out, format = exporting.destination(out, format)
    print(exporting.export(_opened(source, env, assignments), out, format, mask=mask))


def _opened(source: str, env: str | None, assignments: list[str] | None) -> Agent:
    """With its environment if that can be made, and otherwise without."""
    from kerasrl.cli.session import open_to_act
    from kerasrl.experiments.loading import MissingEnvironmentWarning, checkpoint_path, load
    from kerasrl.settings.config import with_assignments

    try:
        return open_to_act(source, env, assignments)
    except EnvError:
        if env is not None:
            raise
    path = checkpoint_path(source, prefer_best=True)
    with warnings.catch_warnings(action="ignore", category=MissingEnvironmentWarning):
        agent = load(path, **with_assignments({}, assignments or ()))
    print(f"Opened {path} without its environment, {agent.env_name}.", file=sys.stderr)
    return agent
