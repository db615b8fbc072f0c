"""Price files as vendors write them and as spreadsheets save them again."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kerasrl import read_prices
from kerasrl.envs.prices.files import MAX_BYTES
from kerasrl.errors import PricesError
from kerasrl.tables.cells import MAX_COLUMNS


def read(text, encoding="utf-8", **options):
    Path("prices.csv").write_bytes(text.encode(encoding))
    prices = read_prices("prices.csv", **options)
    pd.testing.assert_frame_equal(read_prices(prices), prices)
    assert prices.index.name == "time"
    assert (prices.dtypes == np.float64).all()
    return prices


def times_of(*stamps, **options):
    rows = "".join(f'"{stamp}",{i + 1}\n' for i, stamp in enumerate(stamps))
    return [str(x).removesuffix(" 00:00:00") for x in read(f"Date,Close\n{rows}", **options).index]


PLAIN = """Date,Open,High,Low,Close,Volume
2024-01-30,1200,1300,1100,1250.5,2000
2024-01-31,1250,1400,1200,1300,1500000
"""
HEADER, FIRST, SECOND = PLAIN.splitlines()
LAYOUTS = {
    "plain": PLAIN,
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "spaces": PLAIN.replace(",", "  "),
    "trailing separators": PLAIN.replace("\n", ",,\r\n") + ",,,,,,,\n",
    "titles": f"sep=,\nPrices of ACME\nExported,2024-02-01\nRows,2\n\n{PLAIN}",
    "units": f"{HEADER}\n,USD,USD,USD,USD,shares\n{FIRST}\n\n{SECOND}",
    "group names": f",Prices,,,,Trading\n{PLAIN}",
    "totals": f"{PLAIN}\nTotal,,,,,1502000\nNo warranty, a, b, c, d, e, f, g\n",
    "joined and overlapping": f"{HEADER}\n{FIRST}\n{PLAIN}",
    "a note": f"{HEADER},Note\n{FIRST},results\n{SECOND}",
    "row numbers": f",{HEADER}\n0,{FIRST}\n1,{SECOND}",
    "Yahoo's holidays": f"{HEADER}\n2024-01-29,null,null,null,null,null\n{FIRST}\n{SECOND}",
    "yfinance": f"Price{HEADER[4:]}\nTicker,A,A,A,A,A\nDate,,,,,\n{FIRST}\n{SECOND}",
    "R": f"A.Open,A.High,A.Low,A.Close,A.Volume\n{FIRST}\n{SECOND}",
    "letters": f"t,o,h,l,c,v\n{FIRST}\n{SECOND}",
    "Alpha Vantage": f"date,1. open,2. high,3. low,4. close,5. volume\n{FIRST}\n{SECOND}",
    "no header": f"ACME\n{FIRST}\n{SECOND}",
    "MetaTrader 4": "2024.01.30,00:00,1200,1300,1100,1250.5,2000\n"
    "2024.01.31,00:00,1250,1400,1200,1300,1500000",
    "HistData": "20240130 000000;1200;1300;1100;1250.5;2000\n"
    "20240131 000000;1250;1400;1200;1300;1500000",
    "Stooq": "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\n"
    "A.US,D,20240130,000000,1200,1300,1100,1250.5,2000\n"
    "A.US,D,20240131,000000,1250,1400,1200,1300,1500000",
    "Investing.com": '\ufeff"Date","Price","Open","High","Low","Vol."\n'
    '"Jan 31, 2024","1,300.0","1,250.0","1,400.0","1,200.0","1.5M"\n'
    '"Jan 30, 2024","1,250.5","1,200.0","1,300.0","1,100.0","2.00K"',
    "Nasdaq": "Date, Close/Last, Volume, Open, High, Low\n"
    "01/31/2024, $1300, 1500000, $1250, $1400, $1200\n"
    "01/30/2024, $1250.5, 2000, $1200, $1300, $1100",
    "Barchart": "Time,Open,High,Low,Last,Volume\n01/31/2024,1250,1400,1200,1300,1500000\n"
    '01/30/2024,1200,1300,1100,1250.5,2000\n"Downloaded from Barchart.com as of 02-01-2024"',
    "German": "Datum;Eröffnung;Hoch;Tief;Schlusskurs;Volumen\n"
    "30.01.24;1.200;1.300;1.100;1.250,50 €;2.000\n31.01.24;1.250;1.400;1.200;1.300,00 €;1.500.000",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_bars(layout):
    prices = read(LAYOUTS[layout])
    assert list(prices) == ["open", "high", "low", "close", "volume"]
    assert list(prices.index) == [pd.Timestamp("2024-01-30"), pd.Timestamp("2024-01-31")]
    assert prices.to_numpy().tolist() == [
        [1200, 1300, 1100, 1250.5, 2000],
        [1250, 1400, 1200, 1300, 1_500_000],
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings(encoding):
    assert read(LAYOUTS["German"], encoding).equals(read(PLAIN))


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("31-Jan-24", "2024-01-31"),
        ("Wednesday, January 31st, 2024", "2024-01-31"),
        ("2024年1月31日", "2024-01-31"),
        ("1/31/62", "1962-01-31"),
        ("2024-01", "2024-01-01"),
        ("45322.75", "2024-01-31 18:00:00"),
        ("202401311205", "2024-01-31 12:05:00"),
        ("1/31/2024 9:05", "2024-01-31 09:05:00"),
        ("1/31/2024 12:05:00 AM", "2024-01-31 00:05:00"),
        ("31.01.2024 01:05:00 nachm.", "2024-01-31 13:05:00"),
        ("31.01.2024 12:05:00 vorm.", "2024-01-31 00:05:00"),
        ("2024-01-31 12-PM", "2024-01-31 12:00:00"),
        ("31.01.2024 21:00:00.250 GMT+0200", "2024-01-31 19:00:00.250000+00:00"),
        ("2024-01-31T09:30:00Z", "2024-01-31 09:30:00+00:00"),
        ("2024-01-31 09:30:00-03:30", "2024-01-31 13:00:00+00:00"),
        *((f"1706693400{'0' * n}", "2024-01-31 09:30:00+00:00") for n in (0, 3, 6, 9)),
    ],
)
def test_a_stamp(stamp, expected):
    assert times_of(stamp) == [expected]


def test_daily_bars_keep_their_date_and_instant():
    for stamps in (
        ["2024-03-08 00:00-05:00", "2024-03-11 00:00-04:00"],
        ["2024-03-29 00:00+01:00", "2024-04-02 00:00+02:00"],
    ):
        times = times_of(*stamps)
        assert list(map(pd.Timestamp, times)) == list(map(pd.Timestamp, stamps))
        assert [x[:10] for x in times] == [x[:10] for x in stamps]


def test_the_whole_column_settles_day_or_month_first():
    months = pd.date_range("2020-01-01", periods=14, freq="MS")
    for format in ("%m/%d/%Y", "%d/%m/%Y"):
        assert times_of(*months.strftime(format)) == list(months.strftime("%Y-%m-%d"))
    assert times_of("1/12/24", "01/13/2024") == ["2024-01-12", "2024-01-13"]
    assert times_of("12/30/68", "12/31/68", "1/2/69") == ["1968-12-30", "1968-12-31", "1969-01-02"]


def test_a_file_in_doubt_names_the_option_that_settles_it():
    stamps = "01/02/2024", "01/03/2024", "01/04/2024"
    with pytest.raises(PricesError, match="01 February 2024 or 02 January 2024.*dayfirst=True"):
        times_of(*stamps)
    assert times_of(*stamps, dayfirst=True)[0] == "2024-02-01"
    assert times_of(*stamps, dayfirst=False)[0] == "2024-01-02"
    text = 'Date,Close\n2024-01-02,"38,500"'
    with pytest.raises(PricesError, match="line 2.*38.5 or 38500.*decimal="):
        read(text)
    assert [read(text, decimal=x)["close"].item() for x in ".,"] == [38_500, 38.5]


def test_a_decimal_comma_far_down_is_not_taken_for_thousands():
    rows = [f'{1_700_000_000 + 60 * i},"1,000.5"' for i in range(9_000)]
    rows[4_321] = rows[4_321].replace("1,000.5", "999,5")
    assert read("\n".join(["time,close", *rows]))["close"].min() == 999.5


def test_binance_changes_its_unit_midway():
    rest = ",2,4,1,3,10,1735689599999,30,5,4,12,0\n"
    prices = read(f"1735686000000{rest}1735689600000000{rest}")
    assert list(prices.index) == list(pd.date_range("2024-12-31 23:00Z", periods=2, freq="h"))
    assert prices.iloc[0].tolist() == [2, 4, 1, 3, 10, 30, 5, 4, 12]


def test_the_finest_time_column_is_used():
    prices = read("date,timestamp,close\n2024-01-31,1706693400,1\n2024-01-31,1706693460,2")
    assert (list(prices), list(prices.index.minute)) == (["close"], [30, 31])
    prices = read("unix,date,close\n1.70669E+12,1/31/2024 9:30,1\n1.70669E+12,1/31/2024 9:31,2")
    assert (list(prices), list(prices.index.minute)) == (["close"], [30, 31])


def test_metatrader_5_gives_the_spread_in_price_units():
    prices = read(
        "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n"
        "2024.01.31\t09:30:00\t147.120\t147.205\t147.100\t147.200\t55\t0\t12"
    )
    assert str(prices.index[0]) == "2024-01-31 09:30:00"
    assert prices[["volume", "spread", "spread_points"]].iloc[0].tolist() == [55, 0.012, 12]


def test_metatrader_5s_trailing_zeros_show_its_point():
    prices = read("<DATE>\t<CLOSE>\t<SPREAD>\n2024.01.30\t4800.50\t50\n2024.01.31\t4801.00\t75")
    assert prices["spread"].tolist() == [0.5, 0.75]


def test_later_rows_change_no_earlier_one():
    lines = ["<DATE>,<OPEN>,<CLOSE>,<TICKVOL>,<VOL>,<SPREAD>", "2024.01.29,,1.250,5,70,3"]
    lines += ["2024.01.30,1.251,1.252,6,80,", "2024.01.31,1.253,1.254,7,0,4"]
    whole = read("\n".join(lines))
    assert whole.isna().to_numpy().sum() == 3
    for rows in (1, 2):
        pd.testing.assert_frame_equal(read("\n".join(lines[: rows + 1])), whole[:rows])


def test_a_spread_is_adjusted_with_its_prices():
    assert read("Date,Close,Adj Close,spread\n2024-01-31,10,5,0.5")["spread"].item() == 0.25


def test_an_empty_adjusted_close_is_left_out():
    assert read("Date,Close,Adj Close\n2024-01-31,10,").to_dict("list") == {"close": [10]}


def test_features_may_share_a_name():
    prices = read("time,close,Plot,Plot\n1706693400,1.5,3,4")
    assert prices.iloc[0].to_dict() == {"close": 1.5, "Plot": 3, "Plot (column 4)": 4}


def test_blank_cells_may_be_left_out_in_runs():
    prices = read("date,A,B\n2024-01-29,1.5\n2024-01-30,2\n2024-01-31,3,30")
    np.testing.assert_array_equal(prices, [[1.5, np.nan], [2, np.nan], [3, 30]])


def test_a_holiday_needs_no_time_of_day():
    prices = read("date,time,close\n2024-01-29,09:30,1\n2024-01-30,,\n2024-01-31,09:30,3")
    assert prices["close"].tolist() == [1, 3]


def test_a_true_crash_is_no_lost_point():
    prices = read("date,low,close\n2024-01-30,0.06,1170\n2024-01-31,1100,1180\n2024-02-01,9,10")
    assert prices["close"].tolist() == [1170, 1180, 10]


def test_an_adjusted_close_scales_all_four_prices():
    prices = read("Date,Open,High,Low,Close,Adj Close,Volume,My RSI\n2024-01-31,8,12,0,10,5,7,30")
    expected = {"open": 4, "high": 6, "low": np.nan, "close": 5, "volume": 7, "My RSI": 30}
    assert prices.iloc[0].to_dict() == pytest.approx(expected, nan_ok=True)


def test_one_column_of_any_name_is_one_asset():
    prices = read("DATE,SP500\n2024-01-01,.\n2024-01-02,4742.83\n2024-01-03,")
    assert prices.to_dict("list") == {"close": [4742.83]}


SEVERAL = {
    "wide": "date,LOW,<b>7203</b>\n2024-01-30,1,\n2024-01-31,2,30",
    "long": "date,ticker,open,close\n2024-01-31,LOW,9,2\n2024-01-31,<b>7203</b>,9,30\n"
    "2024-01-30,LOW,9,1",
    "long, other names": "day,what,value\n2024-01-31,LOW,2\n2024-01-31,<b>7203</b>,30\n"
    "2024-01-30,LOW,1",
    "yfinance": "Price,Adj Close,Adj Close,Close,Close\nTicker,LOW,<b>7203</b>,LOW,<b>7203</b>\n"
    "Date,,,,\n2024-01-30,1,,9,\n2024-01-31,2,30,9,9",
    "yfinance by ticker": "Ticker,LOW,LOW,<b>7203</b>,<b>7203</b>\nPrice,Open,Close,Open,Close\n"
    "Date,,,,\n2024-01-30,9,1,,\n2024-01-31,9,2,9,30",
    "flattened": "Date,Close_LOW,Close_<b>7203</b>,Open_LOW\n2024-01-30,1,,9\n2024-01-31,2,30,9",
}


@pytest.mark.parametrize("layout", SEVERAL)
def test_several_assets_give_a_column_of_closes_each(layout):
    prices = read(SEVERAL[layout])
    assert list(prices) == ["LOW", "<b>7203</b>"]
    np.testing.assert_array_equal(prices, [[1, np.nan], [2, 30]])


@pytest.mark.parametrize("names", ["7203,0700", "C,V", "COIN,TS", "OPEN,LOW", "NA,TIME"])
def test_tickers_that_look_like_something_else(names):
    assert ",".join(read(f"Date,{names}\n2024-01-30,1.5,2.5\n2024-01-31,2,3")) == names


def test_a_file_an_asset_is_matched_by_date():
    Path("assets").mkdir()
    Path("assets/ny.csv").write_text(
        "Date,Close\n2024-01-30 00:00-05:00,1\n2024-01-31 00:00-05:00,2"
    )
    Path("assets/tokyo.CSV").write_text("Date,Close\n2024-01-31 00:00+09:00,30")
    files = sorted(Path("assets").iterdir())
    for source in ("assets", files, {file.stem: file for file in files}):
        prices = read_prices(source)
        assert (list(prices), list(prices.index.day)) == (["ny", "tokyo"], [30, 31])
        np.testing.assert_array_equal(prices, [[1, np.nan], [2, 30]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("<!DOCTYPE html>", "web page"),
        ('{"chart": []}', "JSON"),
        (HEADER, "No row holds a time and a price"),
        (PLAIN.replace("1250.5", "0"), "line 2, Close is 0"),
        (PLAIN.replace("1250.5", "-1"), "line 2, Close is -1"),
        (PLAIN.replace("1250.5", ""), "line 2, Close is missing"),
        (PLAIN.replace("1250.5", "yes"), "line 2, Close is 'yes'"),
        (PLAIN.replace("1250.5", "inf"), "line 2, Close is inf"),
        (PLAIN.replace("1500000", "1,500,000"), "Line 3 has more cells"),
        (PLAIN.replace("01-31", "01-30"), "line 2 and line 3, with different prices"),
        (PLAIN.replace("01-31", "02-31"), "line 3, Date is '2024-02-31'"),
        (PLAIN.replace("2024-01-31", "########"), "line 3, Date is '########'"),
        (PLAIN + "2024-02-01;1;2;1;2;5", "line 4, Date is"),
        (PLAIN.replace("01-31", "01-31 00:00Z"), "Some times have a time zone"),
        (PLAIN.replace("Close", "Mid"), "No column is the close"),
        (PLAIN.replace("Volume", "Close"), "Two columns are named Close"),
        (PLAIN.replace(",1300,1500000", ",13"), "5 cells on line 3, and 6"),
        (PLAIN.replace("1300,1100,", "1100,"), "5 cells on line 2, and 6"),
        ("date,close,volume,pair\n2024-01-30,1,9,AB\n2024-01-31,9,AB", "3 cells on line 3"),
        ('date,close\n2024-01-30,"1\n",2,3\n2024-01-31,2', "Line 2 has more cells"),
        ("date,close\n2024-01-29,1.5\n2024-01-301.5\n2024-01-31,2", "line 3, date is"),
        ("date,time,close\n2024-01-30,09:30,1\n2024-01-31,,2", "line 3, time is missing"),
        ("date;close\n2024-01-30;1.1821\n2024-01-31;1182", "line 3, close is 1182.0, hundreds"),
        ("date;open;close\n2024-01-30;1182;1.1821", "line 2, open is 1182, hundreds"),
        ("date;A;B\n2024-01-30;5;1182\n2024-01-31;5;1.1821", "line 2, B is 1182.0, hundreds"),
        pytest.param(PLAIN + "," * MAX_COLUMNS, "the limit is 10,000", id="too wide"),
        pytest.param(PLAIN + "," * 9_000 + "\n" * 30_000 + FIRST, "200,000,000", id="too many"),
        ("open,close\n1.5,2\n2.5,3", "No column holds dates"),
        ("date,A,B\n2024-01-30,1,0", "line 2, B is 0"),
        ("2024-01-30,1,4,2,3,10", "There is no header"),
        ("2024-01-30,1,4", "There is no header"),
        ("1.63305E+12,2,4,1,3,9\n1.63313E+12,2,4,1,3,9", "lost their last digits"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(text, cause):
    with pytest.raises(PricesError, match=f"prices.csv: .*{re.escape(cause)}"):
        read(text)


def test_files_that_are_not_tables():
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "")
    with Path("huge.csv").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    Path("none").mkdir()
    causes = {"book.xlsx": "Save it as CSV", "huge.csv": "limit is 1 GB", "gone": "no such file"}
    for name, cause in (causes | {"none": "has no .csv"}).items():
        with pytest.raises(PricesError, match=f"{name}.*{cause}"):
            read_prices(name)


def test_pandas_loads_on_first_use_and_tensorflow_never():
    code = (
        "import sys, kerasrl; assert 'pandas' not in sys.modules; kerasrl.read_prices; "
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif("KERASRL_SAMPLES" not in os.environ, reason="needs the public samples")
@pytest.mark.parametrize(
    ("name", "rows", "start", "first", "last"),
    [
        ("yahoo_AAPL", 1_761, "2010-08-12", 24.171816, 158.040405),
        ("yfinance_history_SPY", 1_256, "2020-08-10 00:00-04:00", 312.45529175, 637.17999268),
        ("mt4_GBPUSD_D1", 5_608, "1993-05-12", 1.5338, 1.52355),
        ("mt5_EURUSD_D1_commas", 4_411, "2006-01-02", 1.1821, 1.06306),
        ("binance_BTCUSDT_1h_noheader", 744, "2021-10-01 00:00Z", 43694.48, 61299.8),
        ("investing_BTC_monthly", 177, "2010-08-01", 0.1, 84931.6),
        ("cryptodatadownload_BTCUSD_1h", 20_111, "2017-07-01 11:00", 2509.17, 8035.88),
        ("nasdaq_SPY", 1_255, "2021-03-12", 394.06, 676.33),
        ("dukascopy_EURUSD_H1", 6_225, "2017-01-01 22:00", 1.05227, 1.20075),
        ("pyportfolioopt_stock_prices", 7_126, "1989-12-29", 0.117203, 172.440002),
    ],
)
def test_a_public_file(name, rows, start, first, last):
    prices = read_prices(Path(os.environ["KERASRL_SAMPLES"], "prices", f"{name}.csv"))
    closes = prices["close" if "close" in prices else "AAPL"]
    assert (len(prices), prices.index[0]) == (rows, pd.Timestamp(start))
    assert closes.iloc[[0, -1]].tolist() == pytest.approx([first, last], rel=1e-9)
