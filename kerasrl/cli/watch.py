"""kerasrl watch"""

from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId, Overwrite, Saved, Seed


def watch(
    source: Saved,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .gif or .mp4 to write; needs no screen.")
    ] = None,
    saliency: Annotated[
        bool, typer.Option("--saliency", help="Show what drove each action.")
    ] = False,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="If unset, one in a file; a window plays on."),
    ] = None,
    seed: Seed = None,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="Steps a second; the environment's if unset.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cut each episode here.")
    ] = None,
    overwrite: Overwrite = False,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Show an agent's play in a window, or write it as a video.

    In the window, Space pauses, the right arrow then takes one step, and Esc quits.
    """
    from kerasrl.cli.session import open_to_act
    from kerasrl.experiments import watching

    watching.check_output(out and out.expanduser(), overwrite)
    watching.watch(
        open_to_act(source, env, assignments),
        out,
        episodes=episodes,
        seed=seed,
        saliency=saliency,
        fps=fps,
        max_steps=max_steps,
        overwrite=overwrite,
    )
