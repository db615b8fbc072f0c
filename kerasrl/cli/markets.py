"""What `backtest` and `signal` have in common."""

import sys
from typing import Annotated, Any

import typer

from kerasrl.errors import SettingsError

PriceFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="A price file or folder. Repeat it for a file an asset."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Such as env_kwargs.commission=0.001."),
]


def opening(
    source: str, files: list[str] | None, env: str | None, assignments: list[str] | None
) -> dict[str, Any]:
    """The arguments for either function. Says which checkpoint they will open."""
    from kerasrl.experiments.backtests.trader import check_changeable
    from kerasrl.experiments.loading import checkpoint_path
    from kerasrl.settings.config import with_assignments

    values = with_assignments({}, assignments or ())
    changes = values.pop("env_kwargs", {})
    if not isinstance(changes, dict) or values.keys() - {"wrappers"}:
        raise SettingsError("Here --set takes env_kwargs.NAME=VALUE, or wrappers.")
    check_changeable(changes.keys() - {"prices"})
    if files:
        changes["prices"] = files[0] if len(files) == 1 else files
    path = checkpoint_path(source, prefer_best=True)
    print(f"Opening {path}.", file=sys.stderr)
    return changes | values | {"source": path, "env": env}
