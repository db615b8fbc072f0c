"""Tells a table of one asset from one of several, and puts several side by side."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from kerasrl.envs.prices.bars import bars, check_closes, check_points, in_order
from kerasrl.envs.prices.names import assets_and_fields, is_close, key, named, role_of, spelt_out
from kerasrl.envs.prices.rows import timed_rows
from kerasrl.envs.prices.sheet import Sheet
from kerasrl.envs.prices.times import Times
from kerasrl.errors import PricesError

_UNNAMED = re.compile(r"|Unnamed: \d+")
_SHORTEST_DAY = pd.Timedelta(hours=23)


def prices_in(sheet: Sheet, dayfirst: bool | None) -> pd.DataFrame:
    sheet, times = timed_rows(sheet._replace(names=spelt_out(sheet.names)), dayfirst)
    if sheet.cells.empty:
        raise PricesError("No row holds a time and a price.")
    prices = _by_layout(sheet, times)
    if prices.empty:
        raise PricesError("No row holds a time and a price.")
    return prices


def side_by_side(assets: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A column of closes each. Daily and longer bars are matched by date, whatever the zone."""
    if len(assets) == 1:
        return next(iter(assets.values()))
    if clash := next(filter(is_close, assets), None):
        raise PricesError(f"An asset can't be named {clash}, which is the name of a price.")
    closes = {name: prices["close"] for name, prices in assets.items()}
    indexes = [close.index for close in closes.values()]
    if any(index.tz for index in indexes) and all(map(_is_daily, indexes)):
        closes = {name: x.set_axis(_dates(x.index)) for name, x in closes.items()}
    elif naive := [name for name, close in closes.items() if not close.index.tz]:
        if aware := [name for name in closes if name not in naive]:
            raise PricesError(
                f"The times of {aware[0]} have a time zone and those of {naive[0]} have none, so "
                "they can't be matched. Give both one, with pandas' tz_localize."
            )
    else:
        closes = {name: close.tz_convert("UTC") for name, close in closes.items()}
    return pd.concat(closes, axis=1, sort=True).rename_axis("time")


def _dates(index: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return index.tz_localize(None).normalize()


def _is_daily(index: pd.DatetimeIndex) -> bool:
    return not (index.diff() < _SHORTEST_DAY).any() and _dates(index).is_unique


def _by_layout(sheet: Sheet, times: Times) -> pd.DataFrame:
    if sheet.assets:
        pairs = {x: (sheet.assets[x], sheet.names[x]) for x in sheet.cells if sheet.assets[x]}
        return _by_column(sheet, times, pairs)
    columns = _named_columns(sheet)
    ticker = _ticker_column(sheet, times, columns)
    columns = {name: column for name, column in columns.items() if column != ticker}
    if not any(map(is_close, columns)):
        sheet, columns = _with_middle(sheet, columns)
    if not any(map(is_close, columns)):
        columns = {name: column for name, column in columns.items() if sheet.is_numeric(column)}
        pairs = {columns[name]: pair for name, pair in assets_and_fields(list(columns)).items()}
        closes = [column for column, (_, field) in pairs.items() if is_close(field)]
        if closes and (len(closes) == 1 or len(closes) < len(pairs)):
            if len({pairs[column][0] for column in closes}) > 1:
                return _by_column(sheet, times, pairs)
            own = {x: field for x, (asset, field) in pairs.items() if asset == pairs[closes[0]][0]}
            columns = {own.get(column, name): column for name, column in columns.items()}
        elif (
            len(rest := [name for name in columns if role_of(name) != "volume"] or [*columns]) == 1
        ):
            columns["close"] = columns.pop(rest[0])
        elif not rest or ticker is not None or {"high", "low"} <= set(map(role_of, columns)):
            raise PricesError(
                f"No column is the close: there are {', '.join(filter(None, sheet.names[:12]))}. "
                "Name one `close`."
            )
        else:
            return _closes(sheet, times, columns)
    return bars(sheet, times, columns) if ticker is None else _by_row(sheet, times, columns, ticker)


def _with_middle(sheet: Sheet, columns: dict[str, int]) -> tuple[Sheet, dict[str, int]]:
    """A bid and an ask are one asset's: the close is halfway, and the spread is between them."""
    by_key = {key(name).removesuffix("price"): column for name, column in columns.items()}
    if not {"bid", "ask"} <= by_key.keys():
        return sheet, columns
    bid, ask = (sheet.numbers(by_key[side], is_strict=True) for side in ("bid", "ask"))
    is_quoted = ~(np.isnan(bid) & np.isnan(ask))
    sheet.check(by_key["bid"], is_quoted & ~(bid > 0), "but a bid must be a number above zero")
    sheet.check(by_key["ask"], is_quoted & ~(ask >= bid), "but an ask must be at least its bid")
    at = len(sheet.names)
    added = pd.DataFrame({at: (bid + ask) / 2, at + 1: ask - bid}, sheet.cells.index)
    cells, names = pd.concat([sheet.cells, added], axis=1), [*sheet.names, "close", "spread"]
    return sheet._replace(cells=cells, names=names), columns | {"close": at, "spread": at + 1}


def _named_columns(sheet: Sheet) -> dict[str, int]:
    """Leaves out columns with no name, such as the row numbers that pandas writes."""
    columns = [x for x in sheet.cells if not _UNNAMED.fullmatch(sheet.names[x])]
    if not columns and sheet.cells.shape[1] == 1:
        return {"close": sheet.cells.columns[0]}
    names = [sheet.names[column] for column in columns]
    _check_distinct([x for x in names if role_of(x)] if any(map(is_close, names)) else names)
    found: dict[str, int] = {}
    for name, column in zip(names, columns, strict=True):  # TradingView repeats a plot's name
        found[f"{name} (column {column + 1})" if name in found else name] = column
    return found


def _check_distinct(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise PricesError(f"Two columns are named {repeated[0]}.")


def _ticker_column(sheet: Sheet, times: Times, columns: dict[str, int]) -> int | None:
    """One that is named so, or else text that tells apart the rows of each time."""
    texts = [column for column in columns.values() if not sheet.is_numeric(column)]
    tickers = [columns[name] for name in named("asset", columns) if sheet.sample(columns[name])]
    if words := [column for column in tickers if column in texts]:
        return words[0]
    # A ticker may be a number, but a column of numbers may be a feature, or the closes of COIN.
    if (tickers or texts) and pd.Index(times.local).duplicated().mean() > 0.1:
        for column in tickers + texts:
            if not pd.MultiIndex.from_arrays([times.local, sheet.cells[column]]).has_duplicates:
                return column
    return None


def _closes(sheet: Sheet, times: Times, columns: dict[str, int]) -> pd.DataFrame:
    closes = {name: sheet.numbers(column, is_strict=True) for name, column in columns.items()}
    for name, column in columns.items():
        check_closes(sheet, column, closes[name] <= 0)
        check_points(sheet, column, closes[name], times)
    has_price = np.any([~np.isnan(close) for close in closes.values()], axis=0)
    return in_order(sheet, times, closes, has_price, list(closes))


def _by_column(sheet: Sheet, times: Times, pairs: dict[int, tuple[str, str]]) -> pd.DataFrame:
    """`pairs` has each column's asset and field."""
    _check_distinct([" ".join(pair) for pair in pairs.values()])
    assets: dict[str, dict[str, int]] = {}
    for column, (asset, field) in pairs.items():
        assets.setdefault(asset, {})[field] = column
    closes = {}
    for asset, fields in assets.items():
        found = [fields[name] for name in named("adjusted", fields) + named("close", fields)]
        if found:  # yfinance adds an empty Adj Close for a ticker that failed
            closes[asset] = next(filter(sheet.sample, found), found[0])
    if not closes:
        raise PricesError("No asset has a close.")
    if len(closes) == 1:
        return bars(sheet, times, assets[next(iter(closes))])
    return _closes(sheet, times, closes)


def _by_row(sheet: Sheet, times: Times, columns: dict[str, int], ticker: int) -> pd.DataFrame:
    codes, spellings = pd.factorize(sheet.cells[ticker])
    firsts: dict[str, str] = {}
    names = [firsts.setdefault(_folded(str(x)), str(x).strip()) for x in spellings]
    if len(firsts) == 1:
        return bars(sheet, times, columns)
    sheet.check(ticker, codes < 0, "so the row belongs to no asset")
    owners, assets = pd.factorize(np.array(names, object))
    groups = pd.Series(codes).groupby(owners[codes]).indices
    prices = {name: column for name, column in columns.items() if role_of(name)}
    return side_by_side(
        {
            assets[owner]: bars(sheet.taking(rows), Times(*(x[rows] for x in times)), prices)
            for owner, rows in groups.items()
        }
    )


def _folded(ticker: str) -> str:
    return unicodedata.normalize("NFKC", ticker).casefold().strip(" .")
