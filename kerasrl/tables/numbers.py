"""Numbers as people write them: with either decimal mark, thousands separators, or a unit."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from kerasrl.errors import TableError

type Reader = Callable[[str], dict[str, float]]
CURRENCIES = "$€£¥₹₩₽₺"
_WORDS = dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "falsch", "faux", "falso"), 0.0)
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?\d)(\d*|[1-9]\d?\d?([\{other} '\u2019]\d\d\d)+{lakhs})"
        rf"(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(,\d\d)+,\d\d\d"), (",", ".", ""))
}
_NEGATIVE = re.compile(r"\(([\d.]+)\)|([\d.,]+)-")  # as a spreadsheet may write -2.5
_AMOUNT = re.compile(rf"([-+]?)(?:[a-z]{{0,2}}[{CURRENCIES}] ?)?(.*?\d) ?([kmb%{CURRENCIES}]?)")
_SIZES = {"k": 1e3, "m": 1e6, "b": 1e9}


class AmbiguousNumberError(TableError):
    """A cell such as 1,500 in a table that doesn't show its decimal mark."""


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number. True is 1."""
    cell = _plain(cell)
    return dict.fromkeys(_NUMBER, _WORDS[cell]) if cell in _WORDS else _readings(cell)


def amounts(cell: str) -> dict[str, float]:
    """Like `readings`, for $161.06, 1.29M or 2.89% (which is 2.89), but not for words."""
    if not (amount := _AMOUNT.fullmatch(cell := _plain(cell))):
        return _readings(cell)
    size = _SIZES.get(amount[3], 1.0)
    return {mark: value * size for mark, value in _readings(amount[1] + amount[2]).items()}


def decimal_marks(rows: Iterable[Iterable[str]], read: Reader = readings) -> set[str]:
    """The marks that some cell leaves no doubt about: 0,5 does, and 1,500 doesn't."""
    every = map(read, {cell for row in rows for cell in row})
    return {mark for found in every if len(found) == 1 for mark in found}


def numbers_in(cells: pd.Series, marks: set[str], read: Reader = readings) -> np.ndarray:
    """NaN where a cell is blank or no number. `cells` is named, and indexed by line."""
    if cells.dtype.kind in "biuf":
        return np.array(cells.to_numpy(np.float64, na_value=np.nan))
    codes, distinct = pd.factorize(cells.to_numpy(object))
    known = np.full(len(distinct) + 1, np.nan)  # the last is for blanks
    if marks != {","}:
        known[:-1] = pd.to_numeric(distinct, errors="coerce")
    for code in np.flatnonzero(np.isnan(known[:-1])):
        found = read(cell := str(distinct[code]))
        if len(set(found.values())) < 2:
            known[code] = next(iter(found.values()), np.nan)
        elif len(marks) == 1:
            known[code] = found[next(iter(marks))]
        elif "," not in cell:
            known[code] = found["."]
        else:
            raise AmbiguousNumberError(
                f"On line {cells.index[(codes == code).argmax()]}, {cells.name} is {cell}, which "
                f"may be {found[',']:g} or {found['.']:g}. Save the file with decimal points and "
                "no thousands separators."
            )
    return known[codes]


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")


def _readings(cell: str) -> dict[str, float]:
    if negative := _NEGATIVE.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    digits = re.sub(r"[ '\u2019]", "", cell)
    return {
        mark: float(digits.replace(other, "").replace(",", "."))
        for mark, other in (".,", ",.")
        if _NUMBER[mark].fullmatch(cell)
    }
