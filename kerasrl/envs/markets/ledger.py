"""One account's record of a pass over the bars."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from kerasrl.envs.markets.accounts import Accounts, Bar
from kerasrl.envs.markets.market import Market


@dataclass
class Ledger:
    """A row for each bar. Arrays are [bars, assets], but for `equity`. Row 0 is the flat start.

    Row t has the order that was given after bar t - 1 and filled in bar t, and what that cost.
    """

    market: Market
    first: int  # the market's bar at row 0
    equity: np.ndarray  # at the close
    values: np.ndarray  # each position's signed worth at the close
    orders: np.ndarray  # positions from -1 to 1, or weights, before leverage
    fees: np.ndarray  # commission and spread, in money
    swap: np.ndarray  # paid on what row t - 1 held
    is_ruined: bool = False

    @classmethod
    def blank(cls, market: Market, first: int, last: int, capital: float) -> Self:
        rows = last - first + 1
        return cls(market, first, np.full(rows, capital), *np.zeros((4, rows, len(market.assets))))

    def write(self, accounts: Accounts, orders: np.ndarray, bar: Bar) -> None:
        """Records the first account's latest bar."""
        row = accounts.bars[0] - self.first
        self.equity[row], self.values[row] = accounts.equity[0], accounts.values[0]
        self.orders[row], self.fees[row] = orders[0], bar.fees[0]
        self.swap[row] = np.atleast_1d(bar.swap)[0]
        self.is_ruined = bool(bar.is_ruined[0])

    def until(self, last: int) -> Self:
        names = ("equity", "values", "orders", "fees", "swap")
        return replace(self, **{x: getattr(self, x)[: last - self.first + 1] for x in names})

    @property
    def rows(self) -> slice:
        """Where these bars are in the market's arrays."""
        return slice(self.first, self.first + len(self.equity))

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.market.times[self.rows]
