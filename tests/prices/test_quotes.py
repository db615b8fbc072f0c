"""Files in which the close or the spread must be worked out, or can't be."""

from pathlib import Path

import pytest

from kerasrl import read_prices
from kerasrl.errors import PricesError


def read(text):
    Path("prices.csv").write_text(text)
    return read_prices("prices.csv")


def test_a_bid_and_an_ask_are_one_asset():
    prices = read("time,Bid,Ask\n2024-01-30,1.25,1.75\n2024-01-31,2,2.25")
    assert prices[["close", "spread"]].to_numpy().tolist() == [[1.5, 0.5], [2.125, 0.25]]


@pytest.mark.parametrize(("row", "cause"), [("2,1.5", "Ask is 1.5"), (",2", "Bid is missing")])
def test_a_crossed_or_one_sided_quote_is_refused(row, cause):
    with pytest.raises(PricesError, match=f"line 3, {cause}"):
        read(f"time,Bid,Ask\n2024-01-30,1.25,1.75\n2024-01-31,{row}")


@pytest.mark.parametrize(
    "header",
    [
        "Price,Close,Close,Open,Open\nTicker,A",
        "Price,Close\nTicker,A,B,A,B",
        "Price\nTicker,A,B,A,B",
    ],
)
def test_a_yfinance_header_row_cut_short_is_refused(header):
    with pytest.raises(PricesError, match=r"row 5\. Was it cut off"):
        read(f"{header}\nDate,,,,\n2024-01-30,1.5,20,1.4,21\n2024-01-31,1.6,22,1.5,20")


def test_metatrader_5s_point_is_not_guessed_once_its_zeros_are_stripped():
    def rows(form):
        bars = (f"2024.01.{day}\t{4800 + day / 2:{form}}\t50\n" for day in range(10, 22))
        return "<DATE>\t<CLOSE>\t<SPREAD>\n" + "".join(bars)

    assert set(read(rows(".2f"))["spread"]) == {0.5}
    with pytest.raises(PricesError, match="lost their trailing zeros"):
        read(rows("g"))
