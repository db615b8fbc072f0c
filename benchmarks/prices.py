"""Time to read a million bars in each common layout: python -m benchmarks.prices."""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from kerasrl.envs.prices.reading import read_prices


def minute_bars(rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    close = 30_000 * np.exp(np.cumsum(generator.normal(0, 3e-4, rows)))
    columns = {"Open": close * 1.0001, "High": close * 1.001, "Low": close * 0.999, "Close": close}
    times = pd.date_range("2020-01-01", periods=rows, freq="min", name="Date")
    return pd.DataFrame(columns, times).round(2).assign(Volume=generator.integers(9_999, size=rows))


def iso(bars: pd.DataFrame, path: Path) -> None:
    bars.to_csv(path)


def offsets(bars: pd.DataFrame, path: Path) -> None:
    bars.tz_localize("UTC").tz_convert("America/New_York").to_csv(path)


def with_date_and_time(bars: pd.DataFrame, clock: str) -> pd.DataFrame:
    return bars.set_index([bars.index.strftime("%Y.%m.%d"), bars.index.strftime(clock)])


def metatrader_4(bars: pd.DataFrame, path: Path) -> None:
    with_date_and_time(bars, "%H:%M").to_csv(path, header=False)


def metatrader_5(bars: pd.DataFrame, path: Path) -> None:
    bars = with_date_and_time(bars, "%H:%M:%S").assign(vol=0, spread=12)
    names = [f"<{x}>" for x in ("OPEN", "HIGH", "LOW", "CLOSE", "TICKVOL", "VOL", "SPREAD")]
    bars.to_csv(path, sep="\t", header=names, index_label=["<DATE>", "<TIME>"])


def binance(bars: pd.DataFrame, path: Path) -> None:
    start, volume = bars.index.as_unit("ms").asi8, bars["Volume"]
    bars = bars.assign(end=start + 59_999, a=volume * 1.5, b=volume, c=volume / 2, d=volume, e=0)
    bars.set_axis(start).to_csv(path, header=False, float_format="%.8f")


def day_first(bars: pd.DataFrame, path: Path) -> None:
    bars.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")


def thousands(bars: pd.DataFrame, path: Path) -> None:
    texts = bars[::-1].map("{:,}".format)
    texts.to_csv(path, quoting=csv.QUOTE_ALL, date_format="%m/%d/%Y %H:%M")


def yfinance(bars: pd.DataFrame, path: Path) -> None:
    """Three header rows, and every digit of single-precision prices."""
    bars = bars.astype("float32").astype(float).tz_localize("UTC")
    pd.concat({"ACME": bars}, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1).to_csv(path)


def dukascopy(bars: pd.DataFrame, path: Path) -> None:
    bars.to_csv(path, date_format="%d.%m.%Y %H:%M:%S.000 GMT+0000", index_label="Local time")


def crypto_data(bars: pd.DataFrame, path: Path) -> None:
    bars = bars.assign(Unix=bars.index.as_unit("s").asi8, Symbol="BTCUSD")[::-1]
    path.write_text("https://www.CryptoDataDownload.com\n" + bars.to_csv())


def dollars(bars: pd.DataFrame, path: Path) -> None:
    texts = bars[::-1].map("${}".format).assign(Volume=bars["Volume"])
    texts.to_csv(path, date_format="%m/%d/%Y %I:%M %p")


LAYOUTS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    write.__name__: write
    for write in (
        *(iso, offsets, yfinance, metatrader_4, metatrader_5, binance, crypto_data, dukascopy),
        *(day_first, thousands, dollars),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layouts", nargs="*", default=list(LAYOUTS), help=", ".join(LAYOUTS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    bars = minute_bars(options.rows)
    for name in options.layouts:
        with tempfile.TemporaryDirectory() as folder:
            LAYOUTS[name](bars, path := Path(folder) / "prices.csv")
            start, cpu_start = time.perf_counter(), time.process_time()
            prices = read_prices(path)
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
            megabytes = path.stat().st_size / 1e6
        assert np.allclose(prices["close"], bars["Close"])
        assert prices.index.tz_localize(None).equals(bars.index)
        print(f"{name:<14}{megabytes:5.0f} MB {seconds:6.2f} s {cpu:6.2f} s of CPU", flush=True)
    start = time.perf_counter()
    read_prices(prices)
    print(f"{'a clean frame':<22} {time.perf_counter() - start:6.2f} s")
