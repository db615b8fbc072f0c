"""One pass of an agent over bars that it hasn't seen."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from kerasrl.envs.markets.baseline import baseline_equity
from kerasrl.envs.markets.desk import Desk
from kerasrl.envs.markets.luck import luck_of
from kerasrl.envs.markets.statistics import statistics
from kerasrl.errors import PricesError, SettingsError
from kerasrl.experiments.backtests import figures, report
from kerasrl.experiments.backtests.result import Backtest
from kerasrl.experiments.backtests.trader import Trader
from kerasrl.settings.markets import Split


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

    :param source: An agent of `kerasrl/Trading-v0` or `kerasrl/Portfolio-v0`, or where it is saved.
    :param prices: A file, a frame or a portfolio's several, in place of those it was trained on.
        They are split at the same dates.
    :param split: "test", "validation", "train" or "all". Bars that the agent may have seen never
        give a claim of an edge.
    :param out: An HTML report to write. Only an earlier report is ever replaced.
    :param env: The agent's environment, if that was an object, a function or an id of your own.
    :param wrappers: The agent's wrappers, if a checkpoint can't make them.
    :param custom_objects: As in `load`.
    :param changes: Other values for the market's `commission`, `spread`, `swap`, `leverage`,
        `capital`, `asset`, `assets` or `features`.
    :returns: A result that prints as a table and a verdict. Each of its `statistics`, such as
        `total_return`, `sharpe_ratio` or `trades`, is an attribute too, and `baseline` has those of
        buy-and-hold. `p_value`, `has_edge` and `verdict` tell the timing from luck. `equity`,
        `baseline_equity`, `positions` and `trade_list` are pandas objects, and `as_dict()` gives
        plain values.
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
