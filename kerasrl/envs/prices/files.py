"""From a price file to a sheet of cells."""

import io
import re
from itertools import islice
from pathlib import Path

import numpy as np

from kerasrl.envs.prices.header import NO_HEADER, Header, find_header, is_remark
from kerasrl.envs.prices.names import PRICES, role_of
from kerasrl.envs.prices.sheet import BLANKS, Sheet
from kerasrl.envs.prices.times import is_stamp
from kerasrl.errors import PricesError
from kerasrl.tables.cells import check_size, check_width, read_cells
from kerasrl.tables.numbers import amounts, decimal_marks
from kerasrl.tables.text import (
    COMPRESSED,
    LINES_ABOVE_HEADER,
    SEPARATORS,
    SPREADSHEET,
    as_utf_8,
    other_kind,
    split,
)

MAX_BYTES = 1_000_000_000
_SAMPLE_BYTES, _SAMPLE_PLACES, _FOOTER_LINES = 60_000, 20, 50
_AS_FRAME = "Read it with pandas, and pass the frame"
_OTHER_FILES = {
    rb"(?s)PK\x03\x04.*(\[Content_Types\]|xl/|_rels/|docProps/|opendocument)": SPREADSHEET,
    rb"PK\x03\x04": COMPRESSED,
    rb"PAR1|ARROW1|\x89HDF|\x80[\x02-\x05]|\x93NUMPY": f"isn't a text file. {_AS_FRAME}",
    rb'\s*(\{\s*"|\[\s*[\[{])': f"is JSON. {_AS_FRAME}",
}


def read_sheet(path: Path, decimal: str | None) -> Sheet:
    data = _text(path)
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    top = list(islice(lines, LINES_ABOVE_HEADER + 20))
    check_size(max(line.count(mark) for line in top for mark in SEPARATORS.strip()) + 1)
    header = find_header(top)
    body = data[len("".join(top[: header.above]).encode()) : _footer_start(data, header.separator)]
    del data, lines
    sample = _sample(body, header.separator)
    named = len(header.names)
    width = max(named, *map(len, sample))
    marks = {decimal} if decimal else decimal_marks(sample, amounts)
    texts = {i for row in sample for i, cell in enumerate(row) if is_stamp(cell)}
    texts |= {i for i, name in enumerate(header.names) if role_of(name) == "asset"}
    has_dollars = any(re.match(r"\$\d", cell) for row in sample for cell in row)
    if has_dollars and not re.search(rb"\$(?:\D|(?<=\w\$))", body):
        body = body.replace(b"$", b"")  # so that pandas parses the numbers itself
    cells = read_cells(
        *(body, header.above, header.separator, named, width, marks),
        dtype=dict.fromkeys(texts, object),
        na_values={i: [""] if i in texts else BLANKS for i in range(width)},
        thousands=_thousands(body, sample, header, marks),
    )
    check_width(cells, named)
    decimals = _written_decimals(sample, header.names)
    sheet = Sheet(cells.iloc[:, :named], header.names, header.assets, marks, True, decimals)
    _check_short_rows(sheet, body, header.separator)
    if header.is_guessed and "high" in header.names:
        _check_bars(sheet)
    return sheet


def _text(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise PricesError("It isn't a file." if path.exists() else "There is no such file.")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise PricesError(
                f"It has {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
                "Use a shorter period or longer bars."
            )
        data = path.read_bytes()
    except OSError as error:
        raise PricesError(f"It can't be read: {error.strerror}.") from None
    if problem := other_kind(data[:4_096], _OTHER_FILES):
        raise PricesError(f"It {problem}.")
    if b"\0" in (data := as_utf_8(data)):
        raise PricesError("It is damaged, or isn't a text file.")
    if not data or data.isspace():  # after a byte-order mark
        raise PricesError("It is empty.")
    return data


def _footer_start(data: bytes, separator: str) -> int:
    """Where the lines begin that end the file with no time or number in them."""
    end = len(data)
    for line in data[-_SAMPLE_BYTES:].splitlines(keepends=True)[:-_FOOTER_LINES:-1]:
        if not is_remark(split([line.decode(errors="ignore")], separator)[0]):
            break
        end -= len(line)
    return end


def _sample(body: bytes, separator: str) -> list[list[str]]:
    """Rows from all over the file: prices may only pass 1,000 halfway down."""
    size = _SAMPLE_BYTES // _SAMPLE_PLACES
    whole_lines = re.compile(rb"[^\r\n].{0,%d}[^\r\n]*" % size, re.DOTALL)
    lines, end = [], 0
    while found := whole_lines.search(body, end):
        lines += found[0].splitlines()
        ahead = re.compile(rb"[\r\n]|\Z").search(body, found.end() + len(body) // _SAMPLE_PLACES)
        end = ahead.end() if ahead and len(body) > _SAMPLE_BYTES else found.end()
    return [split([line.decode()], separator)[0] for line in lines] or [[]]


def _thousands(body: bytes, sample: list[list[str]], header: Header, marks: set[str]) -> str | None:
    """The thousands separator, if pandas can be trusted with it: it would read 1,5 as 15."""
    if len(marks) != 1:
        return None
    mark = "," if marks == {"."} else "."
    if not any(mark in cell and amounts(cell) for row in sample for cell in row):
        return None
    cell_end = '"' if header.separator == mark else r'(?:[\s";|]|\Z)'
    outside_date = r"(?<!\.\d\d\.)(?<!\.\d\.)" if mark == "." else ""
    stray = rf"\{mark}{outside_date}(?:\d\d?|\d{{4,}}){cell_end}"
    return None if re.search(stray.encode(), body) else mark


def _written_decimals(sample: list[list[str]], names: list[str]) -> int:
    """MetaTrader's trailing zeros show its point, which prices in steps of 0.50 don't."""
    if "<CLOSE>" not in names:
        return 0
    column = names.index("<CLOSE>")
    closes = [row[column] for row in sample if len(row) > column and amounts(row[column])]
    counts = {len(close.partition(".")[2]) for close in closes}
    return counts.pop() if len(counts) == 1 else 0


def _check_short_rows(sheet: Sheet, body: bytes, separator: str) -> None:
    """A lone short row was cut off or has lost a cell. Excel leaves out blanks, but in runs."""
    last = len(sheet.names) - 1
    is_blank = np.pad(sheet.cells[last].isna().to_numpy(), 1)
    rows = np.flatnonzero(is_blank[1:-1] & ~is_blank[:-2] & ~is_blank[2:])
    if not rows.size:
        return
    if len(lines := body.splitlines()) != len(sheet.cells):  # some cell holds a line break
        return
    ends_in_text = not sheet.is_numeric(last)
    for row in rows.tolist():
        cells = split([lines[row].decode()], separator)[0]
        is_short = len(cells) <= last and any(map(amounts, cells[1:]))
        if is_short and ends_in_text and amounts(cells[-1]):
            continue  # only a note is left out
        if is_short and (any(map(is_stamp, cells)) or amounts(cells[0])):
            raise PricesError(
                f"There are {len(cells)} cells on {sheet.place(row)}, and {last + 1} on the lines "
                "beside it. Was it cut off, or is a value left out with its separator?"
            )


def _check_bars(sheet: Sheet) -> None:
    """Columns that were named by position must behave as a bar's four prices do."""
    top = sheet._replace(cells=sheet.cells.head(1_000))
    first, high, low, last = (top.numbers(sheet.names.index(name)) for name in PRICES)
    if ((high < first) | (high < last) | (low > first) | (low > last)).mean() > 0.2:
        raise PricesError(NO_HEADER)
