"""The rows below a table's header, parsed by pandas."""

import io
import re
import warnings
from typing import Any, NoReturn

import pandas as pd

from kerasrl.errors import TableError

MAX_COLUMNS, MAX_CELLS = 10_000, 200_000_000


def check_size(width: int, rows: int = 1) -> None:
    """pandas pads each row to the widest, so a small file can stand for a huge table."""
    if width > MAX_COLUMNS:
        raise TableError(f"A line has {width:,} cells, and the limit is {MAX_COLUMNS:,}.")
    if width * rows > MAX_CELLS:
        raise TableError(
            f"It has {rows:,} rows of up to {width:,} cells, and the limit is {MAX_CELLS:,} cells."
        )


def read_cells(
    body: bytes, above: int, separator: str, named: int, width: int, marks: set[str], **options: Any
) -> pd.DataFrame:
    """Indexed by line number, `body` having `above` lines before it. A blank cell is NaN.

    The header has `named` cells, and the longest row `width`. `options` go to `read_csv`.
    """
    feeds, returns = body.count(b"\n"), body.count(b"\r")
    check_size(width, feeds + returns - (body.count(b"\r\n") if returns else 0))
    try:
        # pandas cuts a first row that is too long, and only warns.
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            cells = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if separator == " " else separator,
                decimal="," if marks == {","} else ".",
                names=range(width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                low_memory=False,
                **{"na_values": [""]} | options,
            )
    except pd.errors.ParserWarning:
        _too_many_cells(above + 1, named)
    except pd.errors.ParserError as error:
        if ragged := re.search(r"in line (\d+), saw", str(error)):
            _too_many_cells(int(ragged[1]) + above, named)
        raise TableError("A quotation mark is opened and never closed.") from None
    cells.index += above + 1
    return cells


def check_width(cells: pd.DataFrame, named: int) -> None:
    """There must be rows, with nothing beyond the header's `named` cells."""
    if cells.empty:
        raise TableError("There are no rows below the header.")
    if (beyond := cells.iloc[:, named:].notna().any(axis=1)).any():
        _too_many_cells(beyond.idxmax(), named)


def _too_many_cells(line: int, expected: int) -> NoReturn:
    raise TableError(
        f"Line {line} has more cells than the header's {expected}. Is a separator inside a value, "
        "such as a decimal comma, without quotation marks?"
    )
