"""A backtest in words and rounded figures, the same in the terminal and in the report."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from kerasrl.experiments.backtests.result import Backtest

_COUNT, _MONEY, _GAIN, _SHARE = ",d", ",.2f", "+,.2f", ".1%"
_FORMATS = {
    "total_return": "+,.2%",
    "annual_return": "+,.2%",
    "sharpe_ratio": ".2f",
    "sortino_ratio": ".2f",
    "max_drawdown": _SHARE,
    "exposure": _SHARE,
    "costs": _MONEY,
    "trades": _COUNT,
    "long_trades": _COUNT,
    "long_wins": _COUNT,
    "short_trades": _COUNT,
    "short_wins": _COUNT,
    "win_rate": _SHARE,
    "average_holding_bars": ",.1f",
    "longest_holding_bars": _COUNT,
    "average_holding_days": ",.2f",
    "longest_holding_days": ",.2f",
}
_PERIODS = {"train": "training period", "validation": "validation period", "test": "test period"}


def is_count(name: str) -> bool:
    return _FORMATS.get(name) == _COUNT


def label(name: str) -> str:
    words = name.replace("_bars", " (bars)").replace("_days", " (days)")
    return words.replace("_", " ").capitalize()


def shown(name: str, value: float) -> str:
    form = _FORMATS.get(name, _GAIN)
    if abs(value) >= 1e3 and form.endswith("%"):
        return f"×{1 + value:,.0f}" if value < 1e9 else f"×{value:.3g}"  # noqa: RUF001
    if abs(value) >= 1e9:
        return f"{value:.3g}"
    return format(value, form if value else form.removeprefix("+"))


def baseline_name(result: Backtest) -> str:
    return "Buy and hold" if len(result.assets) == 1 else "Equal weights"


def time_format(times: pd.DatetimeIndex) -> str:
    """As fine as the bars need."""
    if (times == times.normalize()).all():
        return "%Y-%m-%d"
    return "%Y-%m-%d %H:%M:%S" if times.second.any() else "%Y-%m-%d %H:%M"


def period(result: Backtest) -> str:
    times = result.ledger.times
    start, end = times[[0, -1]].strftime(time_format(times))
    zone = f" {times.tz}" if times.tz else ""
    name = _PERIODS.get(result.split, "all of the prices")
    return f"{len(times):,} bars from {start} to {end}{zone} ({name})"


def as_text(result: Backtest) -> str:
    baseline = result.baseline
    rows = [("", "Agent", baseline_name(result))] + [
        (label(name), shown(name, value), shown(name, baseline[name]) if name in baseline else "")
        for name, value in result.statistics.items()
    ]
    table = [f"{name:<24}{ours:>16}{theirs:>16}".rstrip() for name, ours, theirs in rows]
    return "\n".join([f"{', '.join(result.assets)}: {period(result)}", *table, "", result.verdict])
