"""A file's or frame's cells before they are understood, and errors that name their rows."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from kerasrl.errors import PricesError
from kerasrl.tables.numbers import amounts, decimal_marks, numbers_in

BLANKS = ["", ".", "-", "--", "null", "NULL", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "None"]
BLANKS += ["ND", "N/D", "#NV", "<NA>"]
_SAMPLE_ROWS = 200


class Sheet(NamedTuple):
    """`cells` is indexed by a file's line or a frame's row, and its columns by position.

    `assets` has each column's asset, where there are two rows of names. `marks` are the decimal
    marks in use. `decimals` is how many MetaTrader wrote in each price, or 0 if unknown.
    """

    cells: pd.DataFrame
    names: list[str]
    assets: list[str] | None
    marks: set[str]
    is_file: bool
    decimals: int = 0

    def sample(self, column: int) -> list[str]:
        """Cells that hold something, from all over the column."""
        cells = self.cells[column]
        spread = cells.iloc[:: max(1, len(cells) // _SAMPLE_ROWS)].dropna()
        spread = cells.dropna().head(_SAMPLE_ROWS) if spread.empty else spread
        return [text for cell in spread if (text := str(cell).strip()) not in BLANKS]

    def is_empty(self, column: int) -> bool:
        return bool(self.cells[column].isna().all())

    def is_numeric(self, column: int) -> bool:
        """One stray word doesn't make a column of numbers into text."""
        if (kind := self.cells[column].dtype.kind) != "O":
            return kind in "biuf"
        sample = self.sample(column)
        return 2 * sum(bool(amounts(cell)) for cell in sample) >= len(sample)

    def numbers(self, column: int, is_strict: bool = False) -> np.ndarray:
        """NaN for a blank. Anything else that is no finite number is NaN too, or an error."""
        cells, marks = self.cells[column], self.marks
        if len(marks) > 1:  # the columns differ, so each speaks for itself
            marks = decimal_marks([self.sample(column)], amounts)
        values = numbers_in(cells.rename(self.label(column)), marks, amounts)
        if (is_odd := ~np.isfinite(values)).any():
            values[is_odd] = np.nan
            is_odd &= cells.notna().to_numpy()
            if is_strict and is_odd.any():
                is_odd[is_odd] = [str(cell).strip() not in BLANKS for cell in cells[is_odd]]
                self.check(column, is_odd, "not a finite number")
        return values

    def check(self, column: int, is_wrong: np.ndarray, problem: str) -> None:
        if is_wrong.any():
            self.refuse(column, int(is_wrong.argmax()), problem)

    def refuse(self, column: int, row: int, problem: str) -> NoReturn:
        cell = self.cells[column].iloc[row]
        shown = "missing" if pd.isna(cell) else repr(cell[:60]) if isinstance(cell, str) else cell
        raise PricesError(f"On {self.place(row)}, {self.label(column)} is {shown}, {problem}.")

    def place(self, row: int) -> str:
        return f"{'line' if self.is_file else 'row'} {self.cells.index[row]}"

    def label(self, column: int) -> str:
        asset = self.assets[column] if self.assets else ""
        return f"{asset} {self.names[column]}".strip() or f"column {column + 1}"

    def taking(self, rows: np.ndarray) -> Sheet:
        return self._replace(cells=self.cells.iloc[rows])
