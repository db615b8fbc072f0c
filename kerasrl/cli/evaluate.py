"""kerasrl evaluate"""

import json

from kerasrl.cli.options import AsJson, Assignments, EnvId, Episodes, Saved, Seed


def evaluate(
    source: Saved,
    episodes: Episodes = 100,
    seed: Seed = None,
    env: EnvId = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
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
