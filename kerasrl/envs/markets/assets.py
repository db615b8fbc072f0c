"""From the `prices` argument to a frame of bars for each asset, over the times that they share."""

import functools
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from kerasrl.envs.markets.markov import MarkovMarket
from kerasrl.envs.prices.reading import read_prices, several
from kerasrl.errors import PricesError, did_you_mean

type Assets = dict[str, pd.DataFrame]
SYNTHETIC_BARS = 100_000
_DEFAULT = MarkovMarket()


def one_asset(prices: Any, asset: str | None) -> Assets:
    assets = _assets(_DEFAULT if prices is None else prices)
    if asset is None and len(assets) > 1:
        raise PricesError(
            f"These prices are of {len(assets)} assets: {', '.join(assets)}. Choose one with "
            "asset=NAME, or trade them all in kerasrl/Portfolio-v0."
        )
    return _shared(assets if len(assets) == 1 else _chosen(assets, [str(asset)]))


def several_assets(prices: Any, names: list[str] | None) -> Assets:
    assets = _assets(_synthetic_portfolio() if prices is None else prices)
    return _shared(assets if names is None else _chosen(assets, names))


def settled(prices: Any) -> Any:
    """With absolute paths, so that a run resumes from any folder."""
    if isinstance(prices, str | os.PathLike):
        return str(Path(prices).expanduser().absolute())
    if isinstance(prices, Mapping):
        return {name: settled(one) for name, one in prices.items()}
    return [settled(one) for one in prices] if isinstance(prices, list | tuple) else prices


def _assets(prices: Any) -> Assets:
    if sources := several(prices):
        if sum(isinstance(one, MarkovMarket) for one in sources.values()) > 1:
            raise PricesError("Sample these Markov markets first, each with a seed of its own.")
        found = {name: _assets(one) for name, one in sources.items()}
        if len(found) == 1 and len(only := next(iter(found.values()))) > 1:
            return only
        if wide := [name for name, assets in found.items() if len(assets) > 1]:
            raise PricesError(f"{wide[0]} holds several assets, where each source must hold one.")
        return {name: next(iter(assets.values())) for name, assets in found.items()}
    bars = _bars(prices)
    if "close" in bars:
        return {_name(prices, "asset"): bars}
    return {str(name): closes.dropna().to_frame("close") for name, closes in bars.items()}


def _name(prices: Any, otherwise: str) -> str:
    if isinstance(prices, MarkovMarket):
        return f"synthetic {otherwise}"
    return Path(prices).stem if isinstance(prices, str | os.PathLike) else otherwise


def _bars(prices: Any) -> pd.DataFrame:
    if isinstance(prices, MarkovMarket):
        return _sampled(prices)
    if isinstance(prices, str | os.PathLike) and (path := Path(prices).expanduser()).is_file():
        status = path.stat()
        return _read(path.absolute(), (status.st_ino, status.st_ctime_ns, status.st_size))
    return read_prices(prices)


@functools.lru_cache(maxsize=1)
def _sampled(market: MarkovMarket) -> pd.DataFrame:
    return market.sample(SYNTHETIC_BARS, seed=0)


@functools.lru_cache(maxsize=1)
def _read(path: Path, version: Any) -> pd.DataFrame:
    """An agent makes several environments of one file."""
    return read_prices(path)


def _chosen(assets: Assets, names: list[str]) -> Assets:
    known = {name.lower(): name for name in assets} | {name: name for name in assets}
    for name in names:
        if name not in known and name.lower() not in known:
            raise PricesError(
                f"There is no asset {name!r} among {', '.join(assets)}.{did_you_mean(name, assets)}"
            )
    found = [known.get(name) or known[name.lower()] for name in names]
    return {name: assets[name] for name in found}


def _shared(assets: Assets) -> Assets:
    """Only the times at which every asset has a price."""
    indexes = [bars.index for bars in assets.values()]
    if len({index.tz is None for index in indexes}) > 1:
        raise PricesError("Some of these assets' times have a time zone, and some have none.")
    times = functools.reduce(lambda a, b: a.intersection(b), indexes)
    if times.empty:
        spans = (f"{name}, {x.index[0]} to {x.index[-1]}" for name, x in assets.items() if len(x))
        raise PricesError(f"The assets share no bar: {'; '.join(spans)}.")
    if len(times) == (most := max(map(len, indexes))):
        return assets
    warnings.warn(
        f"The portfolio trades the {len(times):,} bars that its assets share, from {times[0]} to "
        f"{times[-1]}. Some assets have up to {most:,}; choose among them with assets=[...].",
        stacklevel=1,
    )
    return {name: bars.loc[times] for name, bars in assets.items()}


@functools.cache
def _synthetic_portfolio() -> Assets:
    """The first asset has the default edge, and the other two are random walks."""
    markets = {"A": MarkovMarket(), "B": MarkovMarket((0.5, 0.5)), "C": MarkovMarket((0.5, 0.5))}
    return {
        f"synthetic {name}": market.sample(SYNTHETIC_BARS, seed)
        for seed, (name, market) in enumerate(markets.items())
    }
