"""What an agent sees of each bar, and the check that none of it comes from a later one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kerasrl.errors import PricesError, did_you_mean

type Function = Callable[[pd.DataFrame], Any]
_CUTS = 24


def _within_bar(column: str) -> Function:
    return lambda bars: np.log(bars[column] / bars["close"]).fillna(0)


def _volume_change(bars: pd.DataFrame) -> pd.Series:
    now, before = bars["volume"].abs(), bars["volume"].abs().shift()
    return ((now - before) / (now + before)).fillna(0)


# Each is a ratio, so it is free of the price's scale. By name: the column it needs, and how.
BUILT_IN: dict[str, tuple[str, Function]] = {
    "log_return": ("close", lambda bars: np.log(bars["close"] / bars["close"].shift())),
    "open_to_close": ("open", _within_bar("open")),
    "high_to_close": ("high", _within_bar("high")),
    "low_to_close": ("low", _within_bar("low")),
    "volume_change": ("volume", _volume_change),
}


def default_names(assets: Sequence[pd.DataFrame]) -> list[str]:
    """The built-in features that every asset has the column for."""
    return [
        name
        for name, (column, _) in BUILT_IN.items()
        if all(column in bars and name not in bars for bars in assets) or column == "close"
    ]


def features_of(bars: pd.DataFrame, features: Sequence[str] | Function) -> pd.DataFrame:
    if callable(features):
        return causal(features, bars, "feature")
    return pd.DataFrame({name: _named(bars, name) for name in features})


def _named(bars: pd.DataFrame, name: str) -> pd.Series:
    """A built-in name comes first: a file's own `log_return` may well be the next bar's."""
    if name not in BUILT_IN:
        return column_of(bars, name, "features", BUILT_IN)
    column, function = BUILT_IN[name]
    if column not in bars:
        raise PricesError(f"The feature {name} needs the column {column}, which the prices lack.")
    return function(bars)


def column_of(bars: pd.DataFrame, name: str, argument: str, others: Any = ()) -> pd.Series:
    """In any letter case."""
    names = [str(column) for column in bars]
    for matches in (name.__eq__, lambda other: other.lower() == name.lower()):
        if found := [i for i, other in enumerate(names) if matches(other)]:
            return bars.iloc[:, found[0]]
    raise PricesError(
        f"{argument} names {name!r}, but the prices' numeric columns are {', '.join(names)}."
        f"{did_you_mean(name, [*names, *others])}"
    )


def causal(function: Function, bars: pd.DataFrame, noun: str) -> pd.DataFrame:
    """The function's columns, if leaving out later bars changes none of their earlier values."""
    whole = _computed(function, bars, noun)
    values = whole.to_numpy()
    is_known = np.isfinite(values)
    slack = 1e-9 * np.where(is_known, np.abs(values), 0).mean(axis=0)
    # Indicators may refuse less data than they take to warm up. Short cuts cost little, and each
    # is another chance to catch a value that is only sometimes taken from a later bar.
    shortest = min(2 * int(is_known.all(axis=1).argmax()) + 32, max(len(bars) // 2, 1))
    cuts = {*np.geomspace(shortest, len(bars), _CUTS).astype(int), len(bars) - 1}
    for cut in sorted((cuts | set(range(shortest, shortest + _CUTS))) - {0}):
        if cut >= len(bars):
            break
        part = _computed(function, bars.iloc[:cut], noun).reindex(columns=whole.columns).to_numpy()
        is_same = np.isclose(part, values[:cut], rtol=1e-7, atol=slack, equal_nan=True)
        if not is_same.all():
            row, column = np.argwhere(~is_same)[0]
            raise PricesError(
                f"The {noun} {whole.columns[column]!r} looks ahead. At {bars.index[row]} it is "
                f"{values[row, column]:.6g}, but {part[row, column]:.6g} once the bars after "
                f"{bars.index[cut - 1]} are left out. Compute it from earlier bars alone: no "
                "negative shift, centred window, backward fill or statistic of a whole column."
            )
    return whole


def _computed(function: Function, bars: pd.DataFrame, noun: str) -> pd.DataFrame:
    result = function(bars.copy())
    if result is None:
        raise PricesError(f"The {noun} function returned nothing. Return a column or a frame.")
    table = pd.DataFrame(result)
    if not isinstance(table.index, pd.DatetimeIndex):
        if len(table) != len(bars):
            raise PricesError(
                f"The {noun} function gave {len(table):,} rows for {len(bars):,} bars. Keep the "
                "frame's index, or give a row for each bar."
            )
        table.index = bars.index
    table = table.set_axis([str(name) for name in table], axis=1)
    if (repeated := table.columns.duplicated()).any():
        table.columns = [f"{x}_{i}" if repeated[i] else x for i, x in enumerate(table.columns)]
    if text := [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]:
        raise PricesError(f"The {noun} {text[0]!r} isn't made of numbers.")
    return table.reindex(bars.index).astype(np.float64)


def warm_up(table: pd.DataFrame, noun: str) -> int:
    """The number of bars before every column has a value. None may be missing later."""
    is_known = np.isfinite(table.to_numpy())
    if not (is_complete := is_known.all(axis=1)).any():
        name = table.columns[is_known.sum(axis=0).argmin()]
        raise PricesError(f"The {noun} {name!r} has no value in any of {len(table):,} bars.")
    first = int(is_complete.argmax())
    if not is_complete[first:].all():
        row, column = np.argwhere(~is_known[first:])[0]
        raise PricesError(
            f"The {noun} {table.columns[column]!r} is {table.iat[first + row, column]} at "
            f"{table.index[first + row]}. Only the first bars may lack a value; fill later ones "
            "from earlier bars, as `ffill` does."
        )
    return first
