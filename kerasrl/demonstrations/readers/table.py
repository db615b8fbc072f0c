"""A log as people and spreadsheets save it: finds the header, and reads the columns."""

import io
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from kerasrl.demonstrations.readers.reading import UnknownFormatError
from kerasrl.errors import DemonstrationsError, TableError
from kerasrl.tables.cells import check_size, check_width, read_cells
from kerasrl.tables.numbers import decimal_marks, numbers_in, readings
from kerasrl.tables.text import LINES_ABOVE_HEADER, SEPARATORS, as_utf_8, split

_SAMPLE_ROWS = 1_000
_NO_NUMBER = ("nan", "inf", "-inf", "na", "n/a", "#n/a", "null", "none")
# A spreadsheet may write -2.5 as (2.5) or 2.5-, so round brackets need a comma to be a list.
_LIST = re.compile(r"^(?:\w+\()?(?:\[+|\((?=.*,[ )]))([^\[\]()]*)[\])]+(?:, dtype=[\w.]+\))?$")


class Table:
    """`cells` has the rows that hold anything, indexed by line number. A blank cell is NaN."""

    def __init__(self, path: Path, roles_in: Callable[[list[str]], int]) -> None:
        """`roles_in` scores a row as a header: 0 if it can't be one."""
        if b"\0" in (data := as_utf_8(path.read_bytes())):
            raise UnknownFormatError(f"{path} is damaged, or isn't an HDF5, .npz or CSV file.")
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        top = list(islice(lines, LINES_ABOVE_HEADER + _SAMPLE_ROWS))
        above, separator, header = _header(path, top[:LINES_ABOVE_HEADER], roles_in)
        check_size(len(header))
        sample = split(top[above + 1 :], separator)
        self._marks = decimal_marks(sample)
        width = max(map(len, [header, *sample]))
        body = data[len("".join(top[: above + 1]).encode()) :]
        cells = read_cells(body, above + 1, separator, len(header), width, self._marks)
        cells = _without_other_rows(cells, header)
        check_width(cells, len(header))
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
        return 2 * sum(bool(readings(text)) for text in texts) >= len(texts) and not cells.empty

    def is_complete(self, name: str) -> bool:
        try:
            self.numbers(name)
        except DemonstrationsError, TableError:
            return False
        return True

    def numbers(self, name: str, blank: float | None = None) -> np.ndarray:
        """A blank cell is an error, unless `blank` stands in for it."""
        cells = self.cells[name]
        values = numbers_in(cells, self._marks)
        is_blank = cells.isna().to_numpy()
        if blank is None and is_blank.any():
            self.refuse(name, is_blank, "is blank")
        if (is_wrong := ~np.isfinite(values) & ~is_blank).any():
            self.refuse(name, is_wrong, f"is {str(cells[is_wrong].iloc[0])!r}, not a finite number")
        values[is_blank] = blank
        return values

    def refuse(self, name: str, rows: np.ndarray, problem: str) -> NoReturn:
        raise DemonstrationsError(f"On line {self.cells.index[rows.argmax()]}, {name} {problem}.")

    def _spread_lists(self) -> None:
        """A cell such as `[0.1, 0.2]`, as pandas writes an array, becomes a column an entry."""
        parts, spread = [], 0
        for name, cells in self.cells.items():
            if cells.dtype.kind == "O" and _LIST.fullmatch(str(next(iter(cells.dropna()), ""))):
                inner = cells.str.replace(_LIST, r"\1", regex=True).str.replace(",", " ")
                spread += int(inner.str.count(r"\S+").max())
                check_size(spread, len(inner))
                cells = inner.str.split(expand=True).add_prefix(f"{name}_")
            parts.append(cells)
        if any(part.ndim == 2 for part in parts):
            self.cells = pd.concat(parts, axis=1)


def _header(
    path: Path, lines: list[str], roles_in: Callable[[list[str]], int]
) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the separator, and the header's names."""
    best: tuple[tuple[int, int], int, str, list[str]] | None = None
    for separator in SEPARATORS:
        rows = [split([line.lstrip("#")], separator)[0] for line in lines]
        for above, row in enumerate(rows):
            below = [other for other in rows[above + 1 :] if any(other)][:3]
            is_table = not below or any(readings(cell) for other in below for cell in other)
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
