"""Calendar dates in any common spelling, and which of their readings a column means."""

import re

import numpy as np
import pandas as pd

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOISE = re.compile(
    rf"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|t$)|({MONTHS})[a-z]*"
)
_DAYS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_CLEAR = (*_DAYS, "%Y %m", "%m %Y", "%b %Y", "%b %y")
_ORDERS = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
# A wrong reading of monthly dates is about 30 times less even than the right one.
_CLEARLY_MORE_EVEN = 3


def day_readings(texts: np.ndarray, dayfirst: bool | None) -> dict[str, np.ndarray]:
    """The dates by what comes first in them: day, month or year. NaT where that doesn't fit."""
    words = pd.Series([_words(text) for text in texts], dtype=object)
    clear = _parsed(words, _CLEAR, np.full(len(words), np.datetime64("NaT", "us")))
    orders = list(_ORDERS) if dayfirst is None else ["day" if dayfirst else "month"]
    return {order: _parsed(words, _ORDERS[order], clear.copy()) for order in orders}


def likeliest(readings: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The readings that fit most rows, in order and evenly. Several are left only if in doubt."""
    misses = {order: np.isnat(times).sum() for order, times in readings.items()}
    left: dict[str, np.ndarray] = {}
    for order, times in readings.items():
        is_new = not any(np.array_equal(times, x, equal_nan=True) for x in left.values())
        if misses[order] == min(misses.values()) and is_new:
            left[order] = times
    if len(left) == 1:
        return left
    spans = {order: np.nanmax(times) - np.nanmin(times) for order, times in left.items()}
    if "year" in left and spans["year"] > min(spans.values()):
        del left["year"]  # 30.01.24 and 31.01.24 are a day apart, not a year
    distinct = {order: pd.Index(times).dropna().unique() for order, times in left.items()}
    ordered = {
        order: times
        for order, times in distinct.items()
        if times.is_monotonic_increasing or times.is_monotonic_decreasing
    }
    uneven = {order: _unevenness(times) for order, times in (ordered or distinct).items()}
    return {x: left[x] for x in uneven if uneven[x] < _CLEARLY_MORE_EVEN * min(uneven.values())}


def _unevenness(times: pd.DatetimeIndex) -> float:
    """The mean gap in short gaps: 1 for a regular series."""
    gaps = np.diff(np.sort(times.asi8))
    return float(gaps.mean() / np.quantile(gaps, 0.25, method="lower")) if len(gaps) else 1.0


def _words(text: str) -> str:
    text = _NOISE.sub(lambda found: f" {found[1] or ''} ", text.strip().lower())
    text = re.sub(r"^(\d{4})(\d\d)(\d\d) ?$", r"\1 \2 \3", text)
    return " ".join(re.findall(r"[^\W_年月日]+", text))


def _parsed(words: pd.Series, formats: tuple[str, ...], days: np.ndarray) -> np.ndarray:
    """Fills the gaps in `days`. A spreadsheet may respell only some of a column's dates."""
    for format in formats:
        if not (is_left := np.isnat(days)).any():
            break
        found = pd.to_datetime(words[is_left], format=format, errors="coerce")
        if "%y" in format and found.notna().any():
            # 62 is 1962, unless the dates run on from today into the future.
            is_ahead = found.dt.year > pd.Timestamp.now().year + 1
            past = found.mask(is_ahead, found - pd.DateOffset(years=100))
            found = past if past.max() - past.min() <= (found.max() - found.min()) * 1.01 else found
        days[is_left] = found.to_numpy("datetime64[us]")
    return days
