"""Finds a price file's separator and header, or names its columns where it has none."""

import re
from statistics import median, mode
from typing import NamedTuple

from kerasrl.envs.prices.names import PRICES, assets_and_fields, is_close, role_of
from kerasrl.envs.prices.times import is_clock, is_stamp
from kerasrl.errors import PricesError
from kerasrl.tables.numbers import amounts
from kerasrl.tables.text import SEPARATORS, split

type Row = list[str]
NO_HEADER = (
    "There is no header, and the columns aren't a time and a close, nor a time, open, high, low "
    "and close. Add a first line that names them."
)
_CELLS_LOOKED_AT = 20
_BINANCE = ["close_time", "quote_volume", "count", "taker_buy_volume", "taker_buy_quote_volume"]


class Header(NamedTuple):
    """`above` lines precede the data. `assets` is the second row of names that yfinance writes."""

    above: int
    separator: str
    names: Row
    assets: Row | None = None
    is_guessed: bool = False


def find_header(lines: list[str]) -> Header:
    separator, rows, data = _rows(lines)
    width, usual = mode(len(rows[i]) for i in data), median(_filled(rows[i]) for i in data)
    first = next((i for i in data if 2 * _filled(rows[i]) > usual), data[0])
    _check_two_rows_are_whole(rows[:first], rows[first])
    titles = [i for i in range(first) if _could_be_header(rows[i], usual)]
    if not titles:
        above = next(i for i, row in enumerate(rows) if i == first or (row and is_stamp(row[0])))
        used = max(j + 1 for i in data for j, cell in enumerate(rows[i][:width]) if cell)
        names = _by_position(rows[first], used) + [""] * (width - used)
        return Header(above, separator, names, is_guessed=True)
    at = max(titles, key=lambda i: (_known(rows[i]), _filled(rows[i]), -i))
    names, above = rows[at], at + 1
    while above < first and is_remark(rows[above]):
        above += 1
    starts_with_price = role_of(names[0]) in PRICES or assets_and_fields(names[:1])
    if len(names) == width - 1 and is_stamp(rows[first][0]) and starts_with_price:
        names = ["", *names]  # R leaves out the name of the dates
    for other in (rows[i] for i in (at + 1, at - 1) if i in titles and len(rows[i]) == len(names)):
        closes = [name for name in names[1:] if is_close(name)]
        if closes and (role_of(other[0]) == "asset" or len(set(closes)) < len(closes)):
            return Header(above, separator, ["Date", *names[1:]], ["", *other[1:]])
    return Header(above, separator, names)


def is_remark(row: Row) -> bool:
    return not any(is_stamp(cell) or amounts(cell) for cell in _some(row))


def _check_two_rows_are_whole(top: list[Row], first_bar: Row) -> None:
    """With one of yfinance's rows cut short, the other would be taken for the whole header."""
    rows = [row for row in top if row and (any(row[1:]) or row[0] in ("Price", "Ticker"))]
    if sorted(row[0] for row in rows) == ["Price", "Ticker"] and is_stamp(first_bar[0]):
        short, whole = sorted(rows, key=_filled)
        if _filled(short) < _filled(whole):
            raise PricesError(
                f"The header's {short[0]} row has {_filled(short)} cells, and its {whole[0]} row "
                f"{_filled(whole)}. Was it cut off?"
            )


def _rows(lines: list[str]) -> tuple[str, list[Row], list[int]]:
    """The separator that gives the most rows of data, every line's cells, and which are data."""
    options: list[tuple[tuple[bool, int], str, list[Row], list[int]]] = []
    for separator in SEPARATORS:
        if separator == " " and options:
            break  # spaces only separate cells where nothing else does
        rows = [split([line.lstrip("#")], separator)[0] for line in lines]
        if data := [i for i, row in enumerate(rows) if _is_data(row)]:
            cells = [cell for i in data for cell in _some(rows[i])]
            values = sum(bool(is_stamp(x) or amounts(x)) for x in cells)
            is_whole = not any(re.search(r"[;\t|]", cell) for cell in cells)
            options.append(((is_whole, values), separator, rows, data))
    if not options:
        start = next((line.strip() for line in lines if line.strip()), "")
        raise PricesError(f"No row holds a time and a price. It begins {start[:100]!r}.")
    return max(options, key=lambda option: option[0])[1:]


def _some(row: Row) -> Row:
    return [cell for cell in row if cell][:_CELLS_LOOKED_AT]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _known(row: Row) -> int:
    return len({role_of(cell) for cell in row} - {None, "asset"})


def _is_data(row: Row) -> bool:
    """Whole numbers alone don't show it, since in Tokyo and Shanghai they are tickers."""
    numbers = [cell for cell in _some(row) if amounts(cell)]
    if any(map(is_stamp, _some(row))):
        return bool(numbers)
    return len(numbers) > 1 and any(x == row[0] or len(x) > 7 or not x.isdigit() for x in numbers)


def _could_be_header(row: Row, filled: float) -> bool:
    if not any(row[1:]) or _is_data(row) or any(map(is_stamp, _some(row))):
        return False
    return _known(row) > 1 or _filled(row) >= filled - 1


def _by_position(row: Row, width: int) -> Row:
    """MetaTrader, Binance and Kraken all write the time, four prices, then the volume."""
    names = ["symbol"] if row[0] and not is_stamp(row[0]) and not amounts(row[0]) else []
    names.append("date")
    if is_clock(row[len(names)]):
        names.append("time")
    count = width - len(names)
    if count in (2, 3):
        raise PricesError(NO_HEADER)
    names += ["close"] if count < 2 else [*PRICES, "volume"]
    if count >= 11:
        names += [*_BINANCE, ""]
    return [*names, *(f"column {i + 1}" for i in range(len(names), width))][:width]
