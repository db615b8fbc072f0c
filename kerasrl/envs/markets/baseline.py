"""What needs no skill: buying and holding one asset, or keeping equal weights in several."""

import numpy as np

from kerasrl.envs.markets.accounts import Accounts
from kerasrl.envs.markets.market import Market
from kerasrl.settings.markets import MarketSettings


def baseline_equity(market: Market, s: MarketSettings, first: int, last: int) -> np.ndarray:
    """At each close from `first` to `last`, with the agent's fills and costs but no leverage."""
    # Weights at a close depend on that bar alone, so each bar is an account, and one step does all.
    accounts, weight = Accounts(market, s, last - first), 1 / len(market.assets)
    accounts.bars = np.arange(first, last)
    accounts.values = weight * market.close[first:last] / market.fill[first:last]
    accounts.equity = before = accounts.values.sum(axis=1)
    accounts.values[0] = 0
    accounts.step(np.full_like(accounts.values, weight), True)
    return s.capital * np.append(1, (accounts.equity / before).cumprod())
