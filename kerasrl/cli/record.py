"""kerasrl record"""

from pathlib import Path
from typing import Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId, Episodes, Saved, Seed
from kerasrl.errors import FileError


def record(
    source: Saved,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new .h5 file.")],
    episodes: Episodes = 10,
    seed: Seed = None,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Record an agent's play as demonstrations."""
    from kerasrl.cli.session import open_to_act
    from kerasrl.demonstrations.container import Demonstrations

    if out.exists():
        raise FileError(f"{out} already exists, and is never written over. Choose another name.")
    agent = open_to_act(source, env, assignments)
    max_steps = agent.settings.eval_max_steps
    demos = Demonstrations.record(None, agent, episodes, seed, max_steps=max_steps)
    demos.save(out)
    print(f"Saved {demos} to {out}")
