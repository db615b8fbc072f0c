"""A text table as people and spreadsheets save it: finds the header, and reads the numbers."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from kerasrl.demonstrations.readers.reading import UnknownFormatError
from kerasrl.errors import DemonstrationsError

_SEPARATORS, _LINES_ABOVE_HEADER, _SAMPLE_ROWS = ",;\t| ", 100, 1_000
_NO_NUMBER = ("nan", "inf", "-inf", "na", "n/a", "#n/a", "null", "none")
_WORDS = dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "falsch", "faux", "falso"), 0.0)
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?\d)(\d*|[1-9]\d?\d?([\{other} '\u2019]\d\d\d)+)"
        rf"(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# A spreadsheet may write -2.5 as (2.5) or 2.5-, so round brackets need a comma to be a list.
_NEGATIVE = re.compile(r"\(([\d.]+)\)|([\d.,]+)-")
_LIST = re.compile(r"^(?:\w+\()?(?:\[+|\((?=.*,[ )]))([^\[\]()]*)[\])]+(?:, dtype=[\w.]+\))?$")


class Table:
    """`cells` has the rows that hold anything, indexed by line number. A blank cell is NaN."""

    def __init__(self, path: Path, roles_in: Callable[[list[str]], int]) -> None:
        """`roles_in` scores a row as a header: 0 if it can't be one."""
        if b"\0" in (data := _as_utf_8(path.read_bytes())):
            raise UnknownFormatError(f"{path} is damaged, or isn't an HDF5, .npz or CSV file.")
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        top = list(islice(lines, _LINES_ABOVE_HEADER + _SAMPLE_ROWS))
        above, separator, header = _header(path, top[:_LINES_ABOVE_HEADER], roles_in)
        sample = _split(top[above + 1 :], separator)
        self._marks = _decimal_marks(sample)
        width = max(map(len, [header, *sample]))
        stream = io.BytesIO(data)
        stream.seek(len("".join(top[: above + 1]).encode()))
        try:
            cells = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                decimal="," if self._marks == {","} and separator != "," else ".",
                names=range(width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if ragged := re.search(r"in line (\d+), saw", str(error)):
                _too_many_cells(int(ragged[1]) + above + 1, len(header))
            raise DemonstrationsError("A quotation mark is opened and never closed.") from None
        cells.index += above + 2
        cells = _without_other_rows(cells, header)
        if cells.empty:
            raise DemonstrationsError("There are no rows below the header.")
        if (beyond := cells.iloc[:, len(header) :].notna().any(axis=1)).any():
            _too_many_cells(beyond.idxmax(), len(header))
        self.unnamed = [f"column {i + 1}" for i, x in enumerate(header) if not x]
        self.cells = cells[[i for i, name in enumerate(header) if name]]
        self.cells.columns = [name for name in header if name]
        if (repeated := self.cells.columns.duplicated()).any():
            raise DemonstrationsError(f"Two columns are named {self.cells.columns[repeated][0]}.")
        self._spread_lists()

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def is_numeric(self, name: str) -> bool:
        """One stray word doesn't make a column of numbers into text."""
        cells = self.cells[name].dropna().head(_SAMPLE_ROWS)
        if cells.dtype.kind in "biuf":
            return not cells.empty
        texts = [text for text in map(str, cells) if text.lower() not in _NO_NUMBER]
        return 2 * sum(bool(_readings(text)) for text in texts) >= len(texts) and not cells.empty

    def is_complete(self, name: str) -> bool:
        try:
            self.numbers(name)
        except DemonstrationsError:
            return False
        return True

    def numbers(self, name: str, blank: float | None = None) -> np.ndarray:
        """A blank cell is an error, unless `blank` stands in for it."""
        cells = self.cells[name]
        if cells.dtype.kind in "biuf":
            values = cells.to_numpy(np.float64, copy=True)
        else:
            codes, distinct = pd.factorize(cells)
            known = np.full(len(distinct) + 1, np.nan)  # the last is for blanks
            if self._marks != {","}:
                known[:-1] = pd.to_numeric(distinct, errors="coerce")
            rest = np.flatnonzero(np.isnan(known[:-1]))
            known[rest] = [self._number(name, cell) for cell in distinct[rest]]
            values = known[codes]
        is_blank = cells.isna().to_numpy()
        if blank is None and is_blank.any():
            self.refuse(name, is_blank, "is blank")
        if (is_wrong := ~np.isfinite(values) & ~is_blank).any():
            self.refuse(name, is_wrong, f"is {str(cells[is_wrong].iloc[0])!r}, not a finite number")
        values[is_blank] = blank
        return values

    def refuse(self, name: str, rows: np.ndarray, problem: str) -> NoReturn:
        raise DemonstrationsError(f"On line {self.cells.index[rows.argmax()]}, {name} {problem}.")

    def _number(self, name: str, cell: object) -> float:
        readings = _readings(str(cell))
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), np.nan)
        if len(self._marks) == 1:
            return readings[next(iter(self._marks))]
        if "," in str(cell):
            self.refuse(
                name,
                (self.cells[name] == cell).to_numpy(),
                f"is {cell}, which may be {readings[',']:g} or {readings['.']:g}. Save the file "
                "with decimal points and no thousands separators",
            )
        return readings["."]

    def _spread_lists(self) -> None:
        """A cell such as `[0.1, 0.2]`, as pandas writes an array, becomes a column an entry."""
        parts = []
        for name, cells in self.cells.items():
            if cells.dtype.kind == "O" and _LIST.fullmatch(str(next(iter(cells.dropna()), ""))):
                inner = cells.str.replace(_LIST, r"\1", regex=True).str.replace(",", " ")
                cells = inner.str.split(expand=True).add_prefix(f"{name}_")
            parts.append(cells)
        if any(part.ndim == 2 for part in parts):
            self.cells = pd.concat(parts, axis=1)


def _as_utf_8(data: bytes) -> bytes:
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeError:  # what Excel saves on Windows
        return data.decode("cp1252", "replace").encode()


def _split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [line.strip() for line in lines] if separator == " " else lines
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:  # a cell of over 128 kB
        return [[]]


def _header(
    path: Path, lines: list[str], roles_in: Callable[[list[str]], int]
) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the separator, and the header's names."""
    best: tuple[tuple[int, int], int, str, list[str]] | None = None
    for separator in _SEPARATORS:
        rows = [_split([line.lstrip("#")], separator)[0] for line in lines]
        for above, row in enumerate(rows):
            below = [other for other in rows[above + 1 :] if any(other)][:3]
            is_table = not below or any(_readings(cell) for other in below for cell in other)
            if len(row) > 1 and is_table and (roles := roles_in(row)):
                score = roles, len(row)
                if best is None or score > best[0]:
                    best = score, above, separator, row
        if best and separator == "|":
            break  # spaces only separate cells where nothing else does
    if best is None:
        first = next((line.strip() for line in lines if line.strip()), "")
        raise UnknownFormatError(
            f"{path} isn't an HDF5 or .npz file, nor a table with a header that names an action "
            f"column. It begins {first[:100]!r}. If the action has another name, pass "
            "columns={'action': 'NAME'}."
        )
    return best[1:]


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    cell = unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")
    if negative := _NEGATIVE.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    if cell in _WORDS:
        return dict.fromkeys(_NUMBER, _WORDS[cell])
    return {
        mark: float(re.sub(rf"[^-+\de{mark}]", "", cell).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }


def _decimal_marks(rows: list[list[str]]) -> set[str]:
    """The marks that some cell leaves no doubt about: 0,5 does, and 1,500 doesn't."""
    readings = (_readings(cell) for row in rows for cell in row)
    return {mark for found in readings if len(found) == 1 for mark in found}


def _without_other_rows(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Drops empty rows, comments, and the header again where files were joined."""
    texts = [column for column in cells if cells[column].dtype.kind == "O"]
    for column in texts:
        stripped = [
            str(cell).strip() or None for cell in cells[column].to_numpy(object, na_value="")
        ]
        cells[column] = pd.Series(stripped, cells.index, object)
    is_other = cells.isna().all(axis=1)
    if 0 in texts:
        is_other |= cells[0].str.startswith("#", na=False) & cells.iloc[:, -1].isna()
    named = [column for column, name in enumerate(header) if name]
    if set(named) <= set(texts):
        is_other |= (cells[named[1:]] == [header[column] for column in named[1:]]).all(axis=1)
    return cells[~is_other] if is_other.any() else cells


def _too_many_cells(line: int, expected: int) -> NoReturn:
    raise DemonstrationsError(
        f"Line {line} has more cells than the header's {expected}. Is a separator inside a value, "
        "such as a decimal comma, without quotation marks?"
    )
