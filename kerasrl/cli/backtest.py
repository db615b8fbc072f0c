"""kerasrl backtest"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from kerasrl.cli.markets import Changes, PriceFiles, opening
from kerasrl.cli.options import AsJson, EnvId, Saved


def backtest(
    source: Saved,
    prices: PriceFiles = None,
    split: Annotated[
        str, typer.Option(metavar="NAME", help="test, validation, train or all.")
    ] = "test",
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The HTML report; backtest.html in RUN if unset."),
    ] = None,
    env: EnvId = None,
    assignments: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Trade the bars after validation, and tell the result from luck."""
    from kerasrl.experiments.backtests import backtesting

    arguments: dict[str, Any] = opening(source, prices, env, assignments) | {"split": split}
    out = out or _beside(Path(source).expanduser(), split)
    result = backtesting.backtest(**arguments, out=out)
    print(json.dumps(result.as_dict(), allow_nan=False) if as_json else result)
    print(f"Report: {out}", file=sys.stderr if as_json else sys.stdout)


def _beside(source: Path, split: str) -> Path:
    name = "backtest.html" if split == "test" else f"backtest-{split}.html"
    if source.is_dir():
        return source / name
    return (source.parent if source.exists() else Path()) / f"{source.stem}-{name}"
