"""Episodes in a market, for any number of accounts at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from gymnasium import spaces

from kerasrl.envs.markets import assets
from kerasrl.envs.markets.accounts import Accounts
from kerasrl.envs.markets.ledger import Ledger
from kerasrl.envs.markets.market import Market
from kerasrl.envs.markets.rewards import Rewards
from kerasrl.settings.markets import MarketSettings

type Observations = dict[str, np.ndarray]
type Policy = Callable[[Observations], np.ndarray]


class Desk(ABC):
    """A subclass says what an action orders, and what is seen of the account."""

    action_space: spaces.Space[Any]
    lowest_order: ClassVar[float]

    def __init__(self, market: Market, s: MarketSettings, n: int) -> None:
        self.market, self.settings, self.n = market, s, n
        self.accounts, self._rewards = Accounts(market, s, n), Rewards(market, s, n)
        self.orders = np.zeros((n, len(market.assets)))  # the last ones, before leverage
        self._ends = np.zeros(n, np.int64)
        self._writing: Ledger | None = None
        self.ledger: Ledger | None = None  # of the first account's last finished pass
        self.use_split(s.split)
        self.accounts.bars[:] = self.first

    @abstractmethod
    def _decode(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray | bool]:
        """The orders, [n, assets], and whether they trade or only hold."""

    @abstractmethod
    def observe(self) -> Observations: ...

    @abstractmethod
    def action_for(self, orders: np.ndarray) -> np.ndarray:
        """The actions that come nearest to these orders, [n, assets]."""

    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """The prices, as a rule is shown them."""

    def hastened(self, policy: Policy) -> Policy:
        """The same policy, in the form that is quickest for one pass."""
        return policy

    def use_split(self, split: str) -> None:
        """Takes effect with the next `restart`."""
        self.first, self.last = self.market.span(split)
        self.split = split

    def settled(self) -> dict[str, Any]:
        """The arguments, with nothing left that another file or folder would change."""
        s = self.settings
        return {name: getattr(s, name) for name in type(s).model_fields} | {
            "prices": assets.settled(s.prices),
            "features": self.market.feature_source,
            "splits": [date.isoformat() for date in self.market.split_dates],
        }

    def restart(self, which: np.ndarray, generator: np.random.Generator) -> None:
        s, accounts = self.settings, self.accounts
        starts, ends = np.full((2, len(which)), [[self.first], [self.last]])
        if self.split == "train":
            # Episodes are cut at both ends of the split, so that every bar is met equally often.
            drawn = generator.integers(self.first + 1 - s.episode_bars, self.last, len(which))
            starts, ends = drawn.clip(self.first), (drawn + s.episode_bars).clip(max=self.last)
        accounts.bars[which], self._ends[which] = starts, ends
        accounts.equity[which], accounts.values[which], self.orders[which] = s.capital, 0, 0
        self._rewards.restart(which, starts)
        if which[0] == 0:
            is_pass = self.split != "train"
            self._writing = (
                Ledger.blank(self.market, self.first, self.last, s.capital) if is_pass else None
            )

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the rewards, and which episodes ended in ruin and which at their last bar."""
        accounts, before = self.accounts, self.accounts.equity
        self.orders, trades = self._decode(actions)
        bar = accounts.step(self.orders * self.settings.leverage, trades)
        is_cut = (accounts.bars >= self._ends) & ~bar.is_ruined
        if self._writing:
            self._writing.write(accounts, self.orders, bar)
            if bar.is_ruined[0] or is_cut[0]:
                self.ledger, self._writing = self._writing.until(accounts.bars[0]), None
        return self._rewards(before, accounts.equity), bar.is_ruined, is_cut

    def get_state(self) -> dict[str, np.ndarray]:
        """Bars go by their times, so that rows may be added to the file before a resume."""
        accounts, times = self.accounts, self.market.times.as_unit("us").asi8
        return {
            "times": times[[accounts.bars, self._ends]],
            "equity": accounts.equity.copy(),
            "values": accounts.values.copy(),
            "orders": self.orders.copy(),
            "moments": self._rewards.moments.copy(),
        }

    def set_state(self, state: dict[str, np.ndarray]) -> None:
        accounts, times = self.accounts, self.market.times.as_unit("us").asi8
        bars, ends = np.searchsorted(times, state["times"])
        # With other prices or splits, an episode that is now outside its split ends in a step.
        accounts.bars = bars.clip(self.first, self.last - 1)
        self._ends = ends.clip(self.first, self.last)
        accounts.equity, accounts.values = np.array(state["equity"]), np.array(state["values"])
        self.orders, self._rewards.moments = np.array(state["orders"]), np.array(state["moments"])
        self._writing = None
