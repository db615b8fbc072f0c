"""kerasrl signal"""

import json
from typing import Annotated

import typer

from kerasrl.cli.markets import Changes, PriceFiles, opening
from kerasrl.cli.options import AsJson, EnvId, Saved

Held = Annotated[
    str | None,
    typer.Option(
        metavar="P",
        help="What you hold now: -1 to 1, or weights as A=0.5,B=0.2. If unset, what the agent "
        "would hold.",
    ),
]


def signal(
    source: Saved,
    prices: PriceFiles,
    position: Held = None,
    env: EnvId = None,
    assignments: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Give the position to hold after a price file's last bar."""
    from kerasrl.experiments.backtests import signals

    result = signals.signal(**opening(source, prices, env, assignments), position=position)
    print(json.dumps(result.as_dict(), allow_nan=False) if as_json else result)
