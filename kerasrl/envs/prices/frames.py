"""From a user's pandas frame or series to a sheet of cells."""

import pandas as pd

from kerasrl.envs.prices.names import is_close, role_of
from kerasrl.envs.prices.sheet import Sheet
from kerasrl.envs.prices.times import is_stamp
from kerasrl.errors import PricesError
from kerasrl.tables.numbers import amounts, decimal_marks


def as_sheet(source: pd.DataFrame | pd.Series, decimal: str | None) -> Sheet:
    """The index becomes the first columns, unless it only counts the rows."""
    frame = source.to_frame("close") if isinstance(source, pd.Series) else source
    if frame.empty:
        raise PricesError("There are no prices in it.")
    names, assets = _names(frame.columns)
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    kept = [
        (name, level)
        for level in levels
        if (name := _level_name(level, len(levels) > 1)) is not None
    ]
    names = [name for name, _ in kept] + names
    assets = assets and [""] * len(kept) + assets
    columns = [level for _, level in kept] + [column for _, column in frame.items()]
    cells = pd.DataFrame({i: _plain(column) for i, column in enumerate(columns)}, copy=False)
    sheet = Sheet(cells, names, assets, set(), is_file=False)
    texts = (sheet.sample(column) for column in cells if cells[column].dtype.kind == "O")
    return sheet._replace(marks={decimal} if decimal else decimal_marks(texts, amounts))


def _names(columns: pd.Index) -> tuple[list[str], list[str] | None]:
    levels = [[str(name) for name in columns.get_level_values(i)] for i in range(columns.nlevels)]
    if len(levels) == 1:
        return levels[0], None
    if len(levels) > 2 or not any(is_close(name) for level in levels for name in level):
        raise PricesError("Columns with levels need two: the asset, and fields such as Close.")
    fields, assets = sorted(levels, key=lambda level: not any(map(is_close, level)))
    # reset_index() names the times in the first level only, whichever that is.
    pairs = [(x, y) if x else (y, "") for x, y in zip(fields, assets, strict=True)]
    return [field for field, _ in pairs], [asset for _, asset in pairs]


def _level_name(level: pd.Index, is_nested: bool) -> str | None:
    name = "" if level.name is None else str(level.name)
    if level.dtype.kind == "M" or isinstance(level, pd.PeriodIndex):
        return "datetime"
    if level.dtype.kind in "iuf":
        return (
            name if role_of(name) in ("time", "asset") else "epoch" if level.min() > 1e7 else None
        )
    return name or ("datetime" if is_stamp(str(level[0])) else "asset" if is_nested else "")


def _plain(column: pd.Series | pd.Index) -> pd.Series:
    values = pd.Series(column.array)
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    return values.astype(object).infer_objects() if values.dtype.kind == "O" else values
