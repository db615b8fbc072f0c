"""Time stamps of any kind, as instants. `Times.instants` holds the rule for time zones."""

import datetime
import re
import sys
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from kerasrl.envs.prices.days import MONTHS, day_readings, likeliest
from kerasrl.errors import PricesError
from kerasrl.tables.numbers import numbers_in

_CLOCK = re.compile(
    r"(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?P<colon>:?)(?P<minute>[0-5]\d)(?:(?P=colon)(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r"(?:[- ]?(?P<half>[ap]\.? ?|vor|nach)m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>\d\d)?)?"
)
_CLOCK_WITHOUT_COLON = re.compile(r"(?i)(?<=\d)[\st](\d{6}z?|\d\d?[-\s]?[ap]m)$|(?<=^\d{8}) \d{4}$")
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_LIKE_A_DATE = re.compile(
    r"(?i)([a-z]{3,9},? )?(\d{1,4}([-/.] ?)\d\d?\3\d{1,4}(?![\d.,])|\d{4}[-/]\d\d?$|\d\d?/\d{4}$"
    r"|\d{8}[ t]\d|\d{4}年|(\d{1,4}\w{0,2}[-/. ]*)?"
    rf"({MONTHS})[a-z]*[-/., ]*\d\d?(\d\d|st|nd|rd|th)?\b)"
)
_NO_TIME, _SECOND = np.datetime64("NaT", "us"), np.timedelta64(1_000_000, "us")
_DAY = 86_400
_DIGITS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class Times(NamedTuple):
    """What the clock read, NaT where a stamp is no time, and its seconds ahead of UTC or NaN."""

    local: np.ndarray
    offsets: np.ndarray

    def instants(self, rows: np.ndarray) -> pd.DatetimeIndex:
        """In UTC, unless that would move daily bars to the day before. Naive without offsets."""
        local, offsets = self.local[rows], self.offsets[rows]
        if np.isnan(offsets).all():
            return pd.DatetimeIndex(local, name="time")
        if np.isnan(offsets).any():
            raise PricesError("Some times have a time zone and some have none. Give all or none.")
        index = pd.DatetimeIndex(local - _durations(offsets), name="time").tz_localize("UTC")
        # Under summer's offset, winter's midnights read 01:00.
        if (
            offsets.max() > 0
            and np.isin((local - local.astype("M8[D]")) / _SECOND, (0, 3600)).all()
        ):
            return index.tz_convert(datetime.timezone(datetime.timedelta(seconds=offsets.max())))
        return index


def is_stamp(cell: str) -> bool:
    """Whether text looks like a date, with or without a time of day."""
    return bool(_LIKE_A_DATE.match(unicodedata.normalize("NFKC", cell).strip()))


def is_clock(cell: str) -> bool:
    return ":" in cell and bool(_CLOCK.fullmatch(cell.strip().lower()))


def read_times(
    stamps: pd.Series, clocks: pd.Series | None, marks: set[str], dayfirst: bool | None
) -> Times:
    """`clocks` is the time of day, where that has a column of its own."""
    seconds, offsets = np.zeros(len(stamps)), np.full(len(stamps), np.nan)
    if clocks is not None:
        seconds, offsets = _clock_column(clocks, marks)
    if stamps.dtype.kind == "M":
        index = pd.DatetimeIndex(stamps).as_unit("us")
        local = index.tz_localize(None).to_numpy()
        if index.tz is not None:
            offsets = (local - index.tz_convert(None).to_numpy()) / _SECOND
        return Times(local if clocks is None else local + _durations(seconds), offsets)
    sample = [str(cell) for cell in stamps.iloc[:: max(1, len(stamps) // 100)].dropna()]
    if stamps.dtype.kind in "iuf" or not any(map(is_stamp, sample)):
        local, is_epoch = _from_numbers(stamps, numbers_in(stamps, marks))
        return Times(local + _durations(seconds), np.where(is_epoch, 0.0, offsets))
    texts = stamps.astype(str).to_numpy(object, na_value="")
    if clocks is None and all(map(_PLAIN_ISO.fullmatch, sample)):
        try:
            index = pd.to_datetime(texts, format="ISO8601", cache=False)
            if index.tz is None:
                return Times(index.to_numpy("datetime64[us]"), offsets)
        except ValueError:
            pass  # some row is spelt in another way
    if clocks is None or any(":" in text for text in sample):
        texts, own = _cut(texts)
        if clocks is None:
            seconds, offsets = _clocks(own)
    # A million stamps have few distinct days and times of day, so each is parsed only once.
    codes, days = pd.factorize(texts)
    within = _durations(seconds)
    left = likeliest({x: y[codes] + within for x, y in day_readings(days, dayfirst).items()})
    (order, local), *others = left.items()
    if others:
        other, second = others[0]
        row = ((local != second) & ~np.isnat(local)).argmax()
        raise PricesError(
            f"The dates read both {order} first and {other} first: {stamps.iloc[row]} may be "
            f"{pd.Timestamp(local[row]):%d %B %Y} or {pd.Timestamp(second[row]):%d %B %Y}. Say "
            "which with read_prices(..., dayfirst=True) or dayfirst=False, or write the dates "
            "as 2024-01-31."
        )
    return Times(local, offsets)


def _durations(seconds: np.ndarray) -> np.ndarray:
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def _cut(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each stamp's date and its time of day. Interned, to spare millions of copies."""
    cuts = [colon - 2 if (colon := text.find(":")) > 1 else _cut_point(text) for text in texts]
    days = (sys.intern(text[:cut]) for text, cut in zip(texts, cuts, strict=True))
    clocks = (sys.intern(text[cut:]) for text, cut in zip(texts, cuts, strict=True))
    return np.fromiter(days, object, len(cuts)), np.fromiter(clocks, object, len(cuts))


def _cut_point(text: str) -> int:
    found = _CLOCK_WITHOUT_COLON.search(text, 6)
    return found.start() if found else len(text)


def _clock_column(cells: pd.Series, marks: set[str]) -> tuple[np.ndarray, np.ndarray]:
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(), np.full(len(cells), np.nan)
    if any(is_clock(str(cell)) for cell in cells.dropna().head(100)):
        return _clocks(cells.astype(str).where(cells.notna(), "missing").to_numpy(object))
    values = numbers_in(cells, marks)
    if not (values >= 1).any():  # a spreadsheet's fraction of a day
        return np.rint(values * _DAY), np.full(len(cells), np.nan)
    digits = 6 if np.nanmax(values) > 2400 else 4 if np.nanmax(values) > 24 else 2
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return _clocks(np.array([f"{value:0{digits}.0f}" for value in distinct], object)[codes])


def _clocks(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since midnight, and the offsets."""
    codes, distinct = pd.factorize(texts)
    seconds, offsets = np.array([_clock(text) for text in distinct]).T
    return seconds[codes], offsets[codes]


def _clock(text: str) -> tuple[float, float]:
    text = unicodedata.normalize("NFKC", text).lower().strip().removeprefix("t")
    if not (found := _CLOCK.fullmatch(text or "0")):
        return np.nan, np.nan
    hour, _, minute, second, half, zone, sign, hours, minutes = found.groups("")
    of_24 = int(hour) % 12 + 12 * half.startswith(("p", "nach")) if half else int(hour)
    offset = (3600 * int(hours or 0) + 60 * int(minutes or 0)) * (-1 if sign == "-" else 1)
    seconds = 3600 * of_24 + 60 * int(minute or 0) + float(second.replace(",", ".") or 0)
    return seconds, offset if zone else np.nan


def _from_numbers(stamps: pd.Series, values: np.ndarray) -> tuple[np.ndarray, bool]:
    """Times from 20240131, a spreadsheet's count of days, or an epoch, and whether the last."""
    if not (is_known := np.isfinite(values) & (values > 0)).any():
        return np.full(len(values), _NO_TIME), False
    values = np.where(is_known, values, np.nan)
    middle = f"{np.nanquantile(values, 0.5, method='lower'):.0f}"
    if len(middle) in _DIGITS and "1800" < middle < "2100":
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        texts = [f"{value:.0f}" if value % 1 == 0 else "" for value in distinct]
        times = pd.to_datetime(texts, format=_DIGITS[len(middle)], errors="coerce")
        return times.to_numpy("datetime64[us]")[codes], False
    if len(middle) == 5:
        seconds = np.rint(np.where(values < 1e5, values, np.nan) * _DAY)
        return np.datetime64("1899-12-30", "us") + _durations(seconds), False
    if len(middle) < 9:
        return np.full(len(values), _NO_TIME), False
    # Each row has its own unit, since Binance went from milliseconds to microseconds.
    units = np.select([values < 1e10, values < 1e13, values < 1e16], [1e6, 1e3, 1], 1e-3)
    micros = np.where(values < 1e19, np.rint(values * units), np.nan)
    known = micros[~np.isnan(micros)]
    if not (known % 1e10).any() and (known % (_DAY * 1e6)).any():
        raise PricesError(
            f"The times have lost their last digits, as in {values[is_known][0]:.5E}. A "
            "spreadsheet does that when it saves long numbers: use the file as it was downloaded."
        )
    return np.datetime64(0, "us") + micros.astype("timedelta64[us]"), True
