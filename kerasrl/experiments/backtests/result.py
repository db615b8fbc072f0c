"""What a backtest found, and how far to believe it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kerasrl.envs.markets.ledger import Ledger
from kerasrl.envs.markets.luck import EDGE_LEVEL, Luck
from kerasrl.envs.markets.statistics import curve_statistics
from kerasrl.envs.markets.trades import trades_of
from kerasrl.experiments.backtests import figures
from kerasrl.settings.markets import MarketSettings


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Each of `statistics`, such as `total_return` or `trades`, is an attribute too."""

    ledger: Ledger
    settings: MarketSettings
    agent: str
    split: str
    is_unseen: bool
    luck: Luck
    baseline_equity: pd.Series
    statistics: dict[str, float] = field(default_factory=dict)

    def __getattr__(self, name: str) -> float:
        if name not in vars(self).get("statistics", ()):
            raise AttributeError(f"A backtest has no {name!r}.")
        return self.statistics[name]

    @property
    def assets(self) -> list[str]:
        return list(self.ledger.market.assets)

    @property
    def equity(self) -> pd.Series:
        return pd.Series(self.ledger.equity, self.ledger.times, name="equity")

    @property
    def positions(self) -> pd.DataFrame:
        """What the agent ordered after each bar, to be filled in the next."""
        return pd.DataFrame(self.ledger.orders[1:], self.ledger.times[:-1], self.assets)

    @property
    def trade_list(self) -> pd.DataFrame:
        trades, times = trades_of(self.ledger), self.ledger.times
        columns = trades._asdict() | {
            "asset": np.array(self.assets, object)[trades.asset],
            "side": np.where(trades.side > 0, "long", "short"),
            "entry": times[trades.entry],
            "exit": times[trades.exit],
        }
        return pd.DataFrame(columns)

    @property
    def baseline(self) -> dict[str, float]:
        """The figures of buy-and-hold, or of equal weights."""
        return curve_statistics(self.baseline_equity.to_numpy(), self.ledger.market.bars_per_year)

    @property
    def p_value(self) -> float:
        return self.luck.p_value

    @property
    def has_edge(self) -> bool:
        return self.is_unseen and self.p_value < EDGE_LEVEL and self._timing_pays

    @property
    def verdict(self) -> str:
        p = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        if not self.is_unseen:
            return (
                "No edge can be claimed: the agent may have been trained or chosen on these "
                f"bars, and its timing here ({p}) says nothing of new ones."
            )
        if not self.trades:
            return f"No edge: the agent never traded ({p})."
        if self.ledger.is_ruined:
            return f"No edge: the account was ruined at {self.ledger.times[-1]} ({p})."
        if not len(self.luck.gains):
            return f"No edge: the position never changed, so there is no timing to test ({p})."
        if len(self.luck.gains) * EDGE_LEVEL <= 1:
            return f"No edge can be claimed: too few bars to tell timing from luck ({p})."
        if self.luck.p_by_shifts < EDGE_LEVEL <= self.p_value:
            return f"No edge: the timing beats its shifts, but luck could gain as much ({p})."
        if self.p_value >= EDGE_LEVEL:
            return f"No edge: the timing can't be told from luck ({p})."
        if not self._timing_pays:
            return f"No edge: the timing is better than luck ({p}), but doesn't pay after costs."
        return f"An edge: the timing is better than luck ({p}), and pays after costs."

    @property
    def _timing_pays(self) -> bool:
        """A rising market can hide costs that the timing alone wouldn't cover."""
        ledger = self.ledger
        costs = ((ledger.fees + ledger.swap)[1:].sum(axis=1) / ledger.equity[:-1]).sum()
        return bool(
            self.total_return > 0 and self.luck.timing_gain * self.settings.leverage > costs
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        times = self.ledger.times
        return {
            "split": self.split,
            "start": times[0].isoformat(),
            "end": times[-1].isoformat(),
            "bars": len(times),
            "is_unseen": self.is_unseen,
            "is_ruined": self.ledger.is_ruined,
            **self.statistics,
            "baseline": self.baseline,
            "p_value": self.p_value,
            "has_edge": self.has_edge,
            "verdict": self.verdict,
        }

    def __repr__(self) -> str:
        return figures.as_text(self)
