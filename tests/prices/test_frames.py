"""A user's own pandas objects."""

import numpy as np
import pandas as pd
import pytest

from kerasrl.envs.prices.reading import read_prices
from kerasrl.errors import PricesError

DAYS = pd.date_range("2024-01-30", periods=3, name="Date")
BARS = pd.DataFrame({"Close": [2, 4, 6], "Adj Close": [1.0, 2.0, 3.0]}, DAYS)
FIELDS_FIRST = pd.concat({"ACME": BARS}, axis=1).swaplevel(axis=1)
FRAMES = {
    "indexed": BARS,
    "newest first": BARS[::-1],
    "column": BARS.reset_index(),
    "text": BARS.reset_index().astype(str),
    "text index": BARS.set_axis(list(DAYS.strftime("%m/%d/%Y"))),
    "dates": BARS.set_axis(DAYS.date),
    "periods": BARS.to_period(),
    "digits": BARS.set_axis([20240130, 20240131, 20240201]),
    "nullable": BARS.convert_dtypes(),
    "series": BARS["Adj Close"].rename("ACME"),
    "yfinance": FIELDS_FIRST,
    "yfinance, reset": FIELDS_FIRST.reset_index(),
    "yfinance by ticker, reset": pd.concat({"ACME": BARS}, axis=1).reset_index(),
    "ticker in the index": pd.concat({"ACME": BARS}),
    "a list of one": [BARS],
}


@pytest.mark.parametrize("form", FRAMES)
def test_every_form_gives_the_same_prices(form):
    prices = read_prices(FRAMES[form])
    assert prices.to_dict("list") == {"close": [1, 2, 3]}
    assert list(prices.index) == list(DAYS)


@pytest.mark.parametrize("axis", [0, 1])
def test_several_assets(axis):
    prices = read_prices(pd.concat({"A": BARS, "B": BARS[1:] * 10}, axis=axis, sort=True))
    assert list(prices) == ["A", "B"]
    np.testing.assert_array_equal(prices, [[1, np.nan], [2, 20], [3, 30]])


def test_bars_without_times_are_consecutive_days():
    for source in (pd.Series([5, 4, 6]), pd.DataFrame({"time": range(3), "close": [5, 4, 6]})):
        prices = read_prices(source)
        assert prices.to_dict("list") == {"close": [5, 4, 6]}
        assert list(prices.index) == list(pd.date_range("2000-01-01", periods=3))


def test_features_keep_their_names():
    features = {"time": 0.5, "vol": 0.2, "Price": 7.0, "Is Up": True, "close_ma": 1.0, "code": 3}
    assert list(read_prices(BARS.assign(**features, note="text"))) == ["close", *features]


def test_the_users_frame_is_neither_changed_nor_shared():
    frame = pd.DataFrame({"low": [0.0, 1.0, 2.0], "close": 3.0}, DAYS)
    before, prices = frame.copy(), read_prices(frame)
    assert np.isnan(prices["low"].iloc[0])
    assert not np.shares_memory(prices["close"].to_numpy(), frame["close"].to_numpy())
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Asia/Tokyo"])
def test_zoned_daily_bars_keep_their_date_and_instant(zone):
    days = pd.date_range("2024-01-01", periods=200, tz=zone)
    prices = read_prices(pd.Series(1.0, days))
    assert list(prices.index) == list(days)
    assert list(prices.index.date) == list(days.date)
    pd.testing.assert_frame_equal(read_prices(prices), prices)


HOURLY = pd.Series(1.0, pd.date_range("2024-01-30", periods=3, freq="h"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "not NoneType"),
        ([], "empty"),
        (pd.DataFrame(), "no prices"),
        (pd.Series([1.0, -1.0]), "row 1, close is -1"),
        (pd.DataFrame({"date": ["soon", "later"], "close": 1}), "row 0, date is 'soon'"),
        (BARS.set_axis([DAYS[0], pd.NaT, DAYS[2]]), "row 1.*missing"),
        ({"A": HOURLY, "B": HOURLY.tz_localize("UTC")}, "B have a time zone"),
        ({"A": HOURLY, "close": HOURLY}, "can't be named close"),
        ({"A": HOURLY, "B": pd.DataFrame({"X": HOURLY, "Y": HOURLY})}, "B holds several"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(PricesError, match=cause):
        read_prices(source)
