"""Finds a sheet's times, and sets aside the rows that aren't bars."""

import re

import numpy as np

from kerasrl.envs.prices.names import key, named
from kerasrl.envs.prices.sheet import Sheet
from kerasrl.envs.prices.times import Times, is_clock, is_stamp, read_times
from kerasrl.errors import PricesError
from kerasrl.tables.numbers import amounts

_SUMMARY = re.compile(r"(?i)\W*(grand |sub)?(total|sum|gesamt|average|mean|min|max|count|rows)\D*")
_RUN_ON = re.compile(r"\d{1,4}([-/.])\d\d?\1\d")  # a date with the next cell stuck to it
_CLOCK_NAMES = ("time", "zeit", "uhrzeit", "heure", "hora")


def timed_rows(sheet: Sheet, dayfirst: bool | None) -> tuple[Sheet, Times]:
    """The sheet without its time columns, remarks and totals, and the time of each row left."""
    columns = _time_columns(sheet)
    rest = sheet._replace(cells=sheet.cells.drop(columns=columns))
    if not columns and sheet.is_file:
        raise PricesError(
            f"No column holds dates: there are {', '.join(sheet.names[:12])}. Put them in one "
            "named `date`, or pass the bars as a pandas frame, oldest first."
        )
    if not columns:
        return rest, _numbered(np.arange(len(sheet.cells)))
    column, clock = _best(sheet, columns)
    stamps = sheet.cells[column]
    if not sheet.is_file and stamps.dtype.kind in "iu" and stamps.min() in (0, 1):
        return rest, _numbered(stamps.to_numpy() - stamps.min())
    times = read_times(stamps, None if clock is None else sheet.cells[clock], sheet.marks, dayfirst)
    if not (is_timeless := np.isnat(times.local)).any():
        return rest, times
    rows = np.flatnonzero(is_timeless)
    timeless = rest.taking(rows)
    is_bar = np.array([bool(is_stamp(x) or _RUN_ON.match(x)) for x in map(str, stamps.iloc[rows])])
    if clock is not None:  # a holiday may have a date alone
        is_bar &= sheet.cells[clock].iloc[rows].notna().to_numpy()
    for other in timeless.cells:
        is_bar |= ~np.isnan(timeless.numbers(other))
    last_bar = np.flatnonzero(~is_timeless).max(initial=-1)
    for row in rows[is_bar]:
        cells = sheet.cells.iloc[row]
        if not (row > last_bar >= 0 and any(_SUMMARY.fullmatch(str(cell)) for cell in cells)):
            order = {None: "", True: " with the day first", False: " with the month first"}
            if clock is not None and cells.isna()[clock]:
                sheet.refuse(clock, row, "where other rows have a time of day")
            both = "" if clock is None else f" at {cells[clock]}"
            sheet.refuse(column, row, f"which{both} isn't a date or time{order[dayfirst]}")
    rows = np.flatnonzero(~is_timeless)
    return rest.taking(rows), Times(times.local[rows], times.offsets[rows])


def _numbered(days: np.ndarray) -> Times:
    local = np.datetime64("2000-01-01", "us") + days.astype("timedelta64[D]")
    return Times(local, np.full(len(days), np.nan))


def _time_columns(sheet: Sheet) -> list[int]:
    """Those with a time's name come first. Beside true times, numbers are a user's features."""
    kinds = {column: sheet.cells[column].dtype.kind for column in sheet.cells}
    by_name = [sheet.names.index(name) for name in named("time", sheet.names)]
    by_name = [x for x in by_name if kinds[x] != "f" or _is_time_number(sheet, x)]
    if not sheet.is_file and kinds[0] == "M":
        by_name = [x for x in by_name if kinds[x] not in "biuf"]
    by_cells = [
        column
        for column, kind in kinds.items()
        if kind == "M" or (kind == "O" and _holds_times(sheet, column))
    ]
    if by_name or by_cells:
        return list(dict.fromkeys(by_name + by_cells))
    is_unnamed = key(sheet.names[0]) in ("", "day", "month", "year", "period", "index", "t")
    return [0] if sheet.is_file and is_unnamed and _is_time_number(sheet, 0) else []


def _is_time_number(sheet: Sheet, column: int) -> bool:
    """Tells times from the prices of a ticker such as TS, and from a count of rows."""
    values = sheet.cells[column]
    if values.dtype.kind == "O":
        return all(map(amounts, sheet.sample(column)))
    is_clock_like = values.max() < 1 or not (values % 1 > 0).any()
    return bool(
        values.min() > 1_800 or (key(sheet.names[column]) in _CLOCK_NAMES and is_clock_like)
    )


def _holds_times(sheet: Sheet, column: int) -> bool:
    sample = sheet.sample(column)
    return 2 * sum(is_stamp(cell) or is_clock(cell) for cell in sample) > len(sample)


def _best(sheet: Sheet, columns: list[int]) -> tuple[int, int | None]:
    """The column to go by, and the one with the time of day if that is apart."""
    if len(columns) == 1:
        return columns[0], None
    clocks = [column for column in columns if _holds_clocks(sheet, column)]
    dates = [column for column in columns if column not in clocks]
    if not dates:
        return columns[0], None
    if clocks and not _has_time_of_day(sheet, dates[0]):
        return dates[0], clocks[0]
    # Of a date and a time stamp, only the stamp tells a day's bars apart.
    top = sheet.cells[dates].head(1_000)
    return (top.nunique() / top.count().clip(lower=1)).round(1).idxmax(), None


def _holds_clocks(sheet: Sheet, column: int) -> bool:
    cells = sheet.cells[column]
    if cells.dtype.kind in "iuf":
        return key(sheet.names[column]) in _CLOCK_NAMES and cells.max() <= 240_000
    sample = sheet.sample(column)
    return cells.dtype.kind == "m" or 2 * sum(map(is_clock, sample)) > len(sample)


def _has_time_of_day(sheet: Sheet, column: int) -> bool:
    if sheet.cells[column].dtype.kind in "iuf":
        return bool(sheet.cells[column].max() > 1e8 or (sheet.cells[column] % 1).any())
    sample = sheet.sample(column)
    return 2 * sum(bool(re.search(r"[1-9]\d?:\d\d|:\d?[1-9]", x[:19])) for x in sample) > len(
        sample
    )
