"""One pass of an agent over bars that it hasn't seen, and how far to believe the result."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from kerasrl.envs.markets.baseline import baseline_equity
from kerasrl.envs.markets.desk import Desk
from kerasrl.envs.markets.ledger import Ledger
from kerasrl.envs.markets.luck import EDGE_LEVEL, Luck, luck_of
from kerasrl.envs.markets.statistics import curve_statistics, statistics
from kerasrl.envs.markets.trades import trades_of
from kerasrl.errors import PricesError, SettingsError
from kerasrl.experiments.backtests import figures, report
from kerasrl.experiments.backtests.trader import Trader
from kerasrl.settings.markets import MarketSettings, Split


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


def backtest(
    source: Any,
    prices: Any = None,
    *,
    split: Split = "test",
    out: str | os.PathLike[str] | None = None,
    env: Any = None,
    wrappers: Any = None,
    custom_objects: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Backtest:
    """Trades the bars after validation with an agent, a run folder's best one, or a checkpoint.

    `prices` replace those it was trained on, and are split at the same dates. `out` names an HTML
    report; without it nothing is written. `changes` are arguments of the market, such as
    `commission` or `features`. `env`, `wrappers` and `custom_objects` are as in `load`.
    """
    if split not in get_args(Split):
        raise SettingsError(f"split must be one of {', '.join(get_args(Split))}, not {split!r}.")
    path = None if out is None else report.destination(Path(out))
    trader = Trader(source, env, wrappers, custom_objects=custom_objects)
    desk = trader.desk(prices, changes)
    trained_on = trader.arguments["split"]
    if split == "test":
        _check_has_test(desk, trained_on)
    desk.first, desk.last = desk.market.span(split)
    trader.play(desk)
    ledger, market = desk.ledger, desk.market
    assert ledger is not None
    baseline = baseline_equity(market, desk.settings, desk.first, ledger.rows.stop - 1)
    result = Backtest(
        ledger,
        desk.settings,
        agent=trader.description,
        split=split,
        is_unseen=_holds_out(trained_on) and ledger.times[0] >= market.split_dates[1],
        luck=luck_of(ledger, trader.agent.settings.history),
        baseline_equity=pd.Series(baseline, ledger.times, name="baseline"),
        statistics={
            name: int(value) if figures.is_count(name) else value
            for name, value in statistics(ledger).items()
        },
    )
    if path:
        report.write(result, path)
    return result


def _holds_out(trained_on: str) -> bool:
    return trained_on in ("train", "validation")


def _check_has_test(desk: Desk, trained_on: str) -> None:
    times, start = desk.market.times, desk.market.split_dates[1]
    anyway = "To trade these bars anyway, with no claim of an edge, give --split all (split='all')."
    if not _holds_out(trained_on):
        raise SettingsError(
            f"The agent's market had split={trained_on!r}, so it kept no bars unseen for a test. "
            f"Train with the default split to have some. {anyway}"
        )
    if times[-2] < start:
        raise PricesError(
            f"These prices end at {times[-1]}, but the agent's test period only starts at {start}: "
            f"it was trained and chosen on the time before. Give later prices. {anyway}"
        )
