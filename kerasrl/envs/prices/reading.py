"""Prices from a file or a frame, in one clean form."""

from typing import Any

import pandas as pd

from kerasrl.errors import PricesError

_BAR = ("open", "high", "low", "close", "volume")


def read_prices(source: Any, *, dayfirst: bool | None = None) -> pd.DataFrame:
    """A price file as a frame indexed by time."""
    try:
        return as_prices(pd.read_csv(source))
    except OSError as error:
        raise PricesError(f"{source} can't be read: {error.strerror}.") from None


def as_prices(source: Any) -> pd.DataFrame:
    """What `read_prices` takes, or a pandas frame or series, in the same form."""
    if not isinstance(source, pd.DataFrame | pd.Series):
        return read_prices(source)
    frame = pd.DataFrame(source).rename(
        columns=lambda x: str(x).lower() if str(x).lower() in _BAR else str(x)
    )
    if times := [name for name in frame if name.lower() in ("date", "time")]:
        frame.index = pd.to_datetime(frame.pop(times[0]))
    elif not isinstance(frame.index, pd.DatetimeIndex):
        frame.index = pd.date_range("2000-01-01", periods=len(frame))
    frame = frame.select_dtypes("number").astype(float).sort_index().rename_axis("time")
    if frame.shape[1] == 1:
        frame.columns = ["close"]
    if "close" in frame and not (frame["close"] > 0).all():
        raise PricesError("A close is zero, negative or not a number.")
    return frame
