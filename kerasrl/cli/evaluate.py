"""kerasrl evaluate"""

import json
from typing import Annotated

import typer

from kerasrl.cli.options import Assignments, EnvId, Episodes, Saved, Seed


def evaluate(
    source: Saved,
    episodes: Episodes = 100,
    seed: Seed = None,
    env: EnvId = None,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Score an agent; for a run folder, its best one."""
    from kerasrl.cli.session import open_to_act

    result = open_to_act(source, env, assignments).evaluate(episodes, seed=seed)
    if as_json:
        scores = {"mean_return": result.mean_return, "std_return": result.std_return}
        each = {"returns": result.returns.tolist(), "lengths": result.lengths.tolist()}
        print(json.dumps(scores | each))
    else:
        print(f"Score: {result}")
