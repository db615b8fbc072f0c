"""Prices from files or frames, in one clean form. docs/price-files.md gives the rules."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from kerasrl.envs.prices.assets import prices_in, side_by_side
from kerasrl.envs.prices.files import read_sheet
from kerasrl.envs.prices.frames import as_sheet
from kerasrl.envs.prices.names import is_close
from kerasrl.errors import PricesError, TableError
from kerasrl.tables.numbers import AmbiguousNumberError

_SUFFIXES = (".csv", ".tsv", ".txt")


def read_prices(
    source: Any, *, dayfirst: bool | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """Prices as float columns, indexed by time and in order.

    `source` is a file, a pandas frame or series, or a folder, list or dict of one for each asset.
    One asset gives `close`, and `open`, `high`, `low`, `volume` and other numeric columns where
    it has them. Several give a column of closes each. `dayfirst` and `decimal` ("." or ",") are
    for a file that leaves 01/02/2024 or 1,500 in doubt.
    """
    if dayfirst not in (None, True, False):
        raise PricesError(f"dayfirst must be True, False or None, not {dayfirst!r}.")
    if decimal not in (None, ".", ","):
        raise PricesError(f"decimal must be '.', ',' or None, not {decimal!r}.")
    if (sources := several(source)) is None:
        return _read(source, "The frame", dayfirst, decimal)
    assets = {name: _read(one, name, dayfirst, decimal) for name, one in sources.items()}
    for name, prices in assets.items():
        if "close" not in prices and len(assets) > 1:
            raise PricesError(f"{name} holds several assets, where each source must hold one.")
    return side_by_side(assets)


def _read(source: Any, name: str, dayfirst: bool | None, decimal: str | None) -> pd.DataFrame:
    try:
        if isinstance(source, pd.DataFrame | pd.Series):
            return prices_in(as_sheet(source, decimal), dayfirst)
        if isinstance(source, str | os.PathLike):
            name = str(source)
            return prices_in(read_sheet(Path(name).expanduser(), decimal), dayfirst)
    except AmbiguousNumberError as error:
        raise PricesError(
            f"{name}: {error} Or say which with read_prices(..., decimal='.') or decimal=','."
        ) from None
    except (PricesError, TableError) as error:
        raise PricesError(f"{name}: {error}") from None
    raise PricesError(
        "Prices must be a file, a pandas frame or series, or a folder, list or dict of those, "
        f"not {type(source).__name__}."
    )


def several(source: Any) -> dict[str, Any] | None:
    """Each asset's source by name, or None if `source` is a single one."""
    if isinstance(source, str | os.PathLike):
        if not source:
            raise PricesError("The name of the price file is empty.")
        if not os.path.isdir(folder := Path(source).expanduser()):  # noqa: PTH112, never raises
            return None
        files = (x for x in folder.glob("[!.]*") if x.suffix.lower() in _SUFFIXES)
        source = sorted(x for x in files if x.stem.lower() not in ("readme", "license"))
        if not source:
            raise PricesError(f"The folder {folder} has no {', '.join(_SUFFIXES)} files.")
    if isinstance(source, Mapping):
        pairs = [(str(name), one) for name, one in source.items()]
    elif isinstance(source, Sequence):
        pairs = [(_name(one, index), one) for index, one in enumerate(source)]
    else:
        return None
    if not pairs:
        raise PricesError("No prices were given: the list or dict is empty.")
    names = [name for name, _ in pairs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise PricesError(f"Two assets are named {repeated[0]}. Name them in a dict.")
    return dict(pairs)


def _name(source: Any, index: int) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).stem
    name = source.name if isinstance(source, pd.Series) else None
    return name if isinstance(name, str) and not is_close(name) else f"asset {index + 1}"
