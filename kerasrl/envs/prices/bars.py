"""One asset's bars: which column is which, adjusted, checked and in order."""

import re

import numpy as np
import pandas as pd

from kerasrl.envs.prices.names import PRICES, key, named
from kerasrl.envs.prices.sheet import Sheet
from kerasrl.envs.prices.times import Times
from kerasrl.errors import PricesError

type Columns = dict[str, np.ndarray]
_MAX_DECIMALS, _LEAP, _ENOUGH_PRICES = 8, 500, 10
_LOST_POINT = (
    "hundreds of times the prices beside it. Has it lost its decimal point? A spreadsheet set to "
    "decimal commas reads 1.182 as 1182: use the file as it was downloaded"
)


def bars(sheet: Sheet, times: Times, columns: dict[str, int]) -> pd.DataFrame:
    """`columns` has the positions of the asset's columns by name, a close among them."""
    roles = _roles(list(columns))
    if "close" in roles and "adjusted" in roles and sheet.is_empty(columns[roles["adjusted"]]):
        columns = {name: x for name, x in columns.items() if name != roles["adjusted"]}
        del roles["adjusted"]
    found = {role: sheet.numbers(columns[name], is_strict=True) for role, name in roles.items()}
    others = {
        name: sheet.numbers(column)
        for name, column in columns.items()
        if name not in roles.values() and key(name) != "ignore" and sheet.is_numeric(column)
    }
    has_price = np.any([~np.isnan(found[x]) for x in (*PRICES, "adjusted") if x in found], axis=0)
    for role in ("close", "adjusted"):
        if role in found:
            check_closes(sheet, columns[roles[role]], has_price & ~(found[role] > 0))
            check_points(sheet, columns[roles[role]], found[role], times)
    close = found.get("close", np.full(len(has_price), np.nan))
    for role in [role for role in ("open", "high", "low") if role in found]:
        found[role][found[role] <= 0] = np.nan
        sheet.check(columns[roles[role]], _lost_point(sheet, found[role], close), _LOST_POINT)
    _from_metatrader(found, others, sheet.decimals)
    if (adjusted := found.pop("adjusted", None)) is not None:
        ratio = adjusted / found.get("close", adjusted)
        found |= {role: found[role] * ratio for role in PRICES if role in found}
        found["close"] = adjusted
        others |= {name: others[name] * ratio for name in others if key(name) == "spread"}
    # CryptoDataDownload counts it in each currency of the pair.
    if volumes := [name for name in others if re.fullmatch(r"Volume [A-Z]{3,5}", name)]:
        found.setdefault("volume", others[volumes[0]])
    values = {role: found[role] for role in (*PRICES, "volume") if role in found} | others
    return in_order(sheet, times, values, has_price, [role for role in PRICES if role in found])


def check_closes(sheet: Sheet, column: int, is_wrong: np.ndarray) -> None:
    sheet.check(column, is_wrong, "but a close must be a number above zero")


def check_points(sheet: Sheet, column: int, closes: np.ndarray, times: Times) -> None:
    """Compares each close with those before and after it in time."""
    if np.fmax.reduce(closes) / _LEAP <= np.fmin.reduce(closes):
        return
    rows = np.flatnonzero(closes > 0)
    rows = rows[np.argsort(times.local[rows], kind="stable")]
    beside = np.full(len(closes), np.inf)
    beside[rows[1:]] = closes[rows[:-1]]
    beside[rows[:-1]] = np.minimum(beside[rows[:-1]], closes[rows[1:]])
    sheet.check(column, _lost_point(sheet, closes, beside), _LOST_POINT)


def _lost_point(sheet: Sheet, prices: np.ndarray, beside: np.ndarray) -> np.ndarray:
    is_whole = (prices >= 1_000) & (prices == np.rint(prices))
    return is_whole & (prices / _LEAP > beside) & sheet.is_file


def in_order(
    sheet: Sheet, times: Times, values: Columns, has_price: np.ndarray, prices: list[str]
) -> pd.DataFrame:
    """The rows that have a price, by time. A repeated time must repeat the columns `prices`."""
    rows = np.flatnonzero(has_price)
    index = times.instants(rows)
    if not (np.diff(index.asi8) > 0).all():
        order = np.argsort(index.asi8, kind="stable")
        rows, index = rows[order], index[order]
        repeats = np.flatnonzero(np.diff(index.asi8) == 0) + 1
        for name in prices:
            first, again = values[name][rows[repeats - 1]], values[name][rows[repeats]]
            if (differs := (first != again) & ~(np.isnan(first) & np.isnan(again))).any():
                at = repeats[differs.argmax()]
                raise PricesError(
                    f"The time {index[at]} is on {sheet.place(rows[at - 1])} and "
                    f"{sheet.place(rows[at])}, with different prices."
                )
        rows, index = np.delete(rows, repeats), index.delete(repeats)
    return pd.DataFrame({name: column[rows] for name, column in values.items()}, index, copy=False)


def _roles(names: list[str]) -> dict[str, str]:
    roles = {}
    for role in (*PRICES, "adjusted", "volume"):
        if found := named(role, names):
            if len(found) > 1 and key(found[0]) == key(found[1]) and role != "volume":
                raise PricesError(f"Both {found[0]} and {found[1]} may be the {role}. Keep one.")
            roles[role] = role if role in found else found[0]
    return roles


def _from_metatrader(found: Columns, others: Columns, written: int) -> None:
    """Its real volume is 0 wherever the broker has none, and its spread is a count of points."""
    if "spread_points" in others:
        return
    ticks = named("ticks", others)
    if ticks and ("volume" not in found or ticks[0] != "tick_volume"):
        if "volume" in found:
            others["real_volume"] = found["volume"]
        found["volume"] = others["tick_volume"] = others.pop(ticks[0])
    for name in [name for name in others if key(name) == "spread"][:1]:
        if (ticks or name.startswith("<")) and not (others[name] % 1 > 0).any():
            others["spread_points"] = others.pop(name)
            others["spread"] = others["spread_points"] / 10 ** _decimals(found, written)


def _decimals(found: Columns, written: int) -> int:
    prices = np.concatenate([found[role] for role in PRICES if role in found])
    prices = prices[:: 1 + len(prices) // 100_000]
    halves = 2 * np.unique(prices[~np.isnan(prices)])
    if not written and len(halves) >= _ENOUGH_PRICES and set(halves % 2) == {0, 1}:
        raise PricesError(
            "The spread is in points, but the prices move in halves and have lost their trailing "
            "zeros, so a point may be 0.1 or 0.01. Use the file as MetaTrader wrote it, or leave "
            "the spread out."
        )
    for decimals in range(_MAX_DECIMALS + 1):
        if not (np.abs(prices.round(decimals) - prices) > 1e-12 * prices).any():
            return max(written, decimals)
    raise PricesError(
        "The spread is in points, but the prices have too many decimals to show what a point is. "
        "Round them as the broker quotes them, or leave the spread out."
    )
