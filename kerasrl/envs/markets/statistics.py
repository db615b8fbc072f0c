"""The figures of a pass over the bars. docs/backtesting.md defines each."""

import numpy as np

from kerasrl.envs.markets.ledger import Ledger
from kerasrl.envs.markets.trades import trades_of

_LARGEST_LOG = 700  # a few good minutes, compounded over a year, overflow a float


def statistics(ledger: Ledger) -> dict[str, float]:
    """All are finite: a mean of nothing, or a ratio to nothing, is 0."""
    trades, times = trades_of(ledger), ledger.times.values
    profit, is_long = trades.profit, trades.side > 0
    wins, losses = profit > 0, profit < 0
    bars = trades.exit - trades.entry + _spans_last_bar(ledger, trades.is_open, trades.asset)
    days = (times[trades.exit] - times[trades.entry]) / np.timedelta64(1, "D")
    figures = {
        "exposure": np.abs(ledger.orders[1:]).sum(axis=1).mean(),
        "costs": ledger.fees.sum() + ledger.swap.sum(),
        "trades": len(profit),
        "long_trades": is_long.sum(),
        "long_wins": (wins & is_long).sum(),
        "short_trades": (~is_long).sum(),
        "short_wins": (wins & ~is_long).sum(),
        "win_rate": _mean(wins),
        "average_profit": _mean(profit[wins]),
        "average_loss": _mean(profit[losses]),
        "largest_profit": profit.max(initial=0),
        "largest_loss": profit.min(initial=0),
        "average_holding_bars": _mean(bars),
        "longest_holding_bars": bars.max(initial=0),
        "average_holding_days": _mean(days),
        "longest_holding_days": days.max(initial=0),
        "floating_profit": profit[trades.is_open].sum(),
        "largest_floating_profit": trades.peak.max(initial=0),
        "largest_floating_loss": trades.trough.min(initial=0),
    }
    curve = curve_statistics(ledger.equity, ledger.market.bars_per_year)
    return curve | {name: float(value) for name, value in figures.items()}


def curve_statistics(equity: np.ndarray, bars_per_year: float) -> dict[str, float]:
    """The figures that need only the equity at each close. Cash earns nothing."""
    returns, growth = equity[1:] / equity[:-1] - 1, equity[-1] / equity[0]
    spread = returns.std(ddof=1) if len(returns) > 1 else 0
    downside = np.sqrt(np.square(np.minimum(returns, 0)).mean())
    yearly = returns.mean() * np.sqrt(bars_per_year)
    figures = {
        "total_return": growth - 1,
        "annual_return": np.expm1(min(np.log(growth) * bars_per_year / len(returns), _LARGEST_LOG)),
        "sharpe_ratio": yearly / spread if spread else 0,
        "sortino_ratio": yearly / downside if downside else 0,
        "max_drawdown": drawdown(equity).max(),
    }
    return {name: float(value) for name, value in figures.items()}


def drawdown(equity: np.ndarray) -> np.ndarray:
    """The share of its highest value so far that the equity has lost."""
    return 1 - equity / np.maximum.accumulate(equity)


def _spans_last_bar(ledger: Ledger, is_open: np.ndarray, asset: np.ndarray) -> np.ndarray:
    """An open trade has been held through its last bar too, where fills are at the open."""
    return is_open & ledger.market.has_open[ledger.rows][-1, asset]


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0
