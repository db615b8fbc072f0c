import json

import numpy as np
import pandas as pd
import pytest
from backtesting import Backtest, Strategy
from hypothesis import given
from hypothesis import strategies as st

from kerasrl import MarkovMarket
from kerasrl.envs.markets.baseline import baseline_equity
from kerasrl.envs.markets.luck import luck, luck_of
from kerasrl.envs.markets.portfolio import Portfolio
from kerasrl.envs.markets.statistics import statistics
from kerasrl.envs.markets.trades import trades_of
from kerasrl.envs.markets.trading import Trading

FLAT, LONG, SHORT = 0, 1, 2


def daily(**columns):
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(pd.date_range("2024-01-01", periods=len(frame)))


def gapped(n, seed=0):
    moves = np.random.default_rng(seed).normal(0, 0.01, 2 * n)
    opens, close = (100 * np.exp(moves.cumsum())).reshape(n, 2).T
    return daily(open=opens, close=close)


def played(prices, actions, market=Trading, /, **arguments):
    usual = {"window": 1, "features": ["close"], "split": "all", "commission": 0, "capital": 1000}
    env = market(prices, **usual | arguments)
    env.reset()
    for action in actions:
        if env.step(action)[2]:
            break
    return env.desk


def test_figures_worked_by_hand():
    # Long 10 units from 100 to 120; short 10 from 120 to 150; long 9 from 100, last seen at 110.
    prices = daily(open=[100, 100, 90, 120, 150, 100], close=[100, 90, 130, 126, 140, 110])
    figures = statistics(played(prices, [LONG, LONG, SHORT, FLAT, LONG]).ledger)
    returns = np.array([900 / 1000, 1300 / 900, 1140 / 1300, 900 / 1140, 990 / 900]) - 1
    downside = np.sqrt((returns[[0, 2, 3]] ** 2).sum() / 5)
    assert figures == pytest.approx(
        {
            "total_return": -0.01,
            "annual_return": 0.99 ** (365.25 / 5) - 1,
            "sharpe_ratio": returns.mean() / returns.std(ddof=1) * 365.25**0.5,
            "sortino_ratio": returns.mean() / downside * 365.25**0.5,
            "max_drawdown": 400 / 1300,
            "exposure": 0.8,
            "costs": 0,
            "trades": 3,
            "long_trades": 2,
            "long_wins": 2,
            "short_trades": 1,
            "short_wins": 0,
            "win_rate": 2 / 3,
            "average_profit": 145,
            "average_loss": -300,
            "largest_profit": 200,
            "largest_loss": -300,
            "average_holding_bars": 4 / 3,
            "longest_holding_bars": 2,
            "average_holding_days": 1,
            "longest_holding_days": 2,
            "floating_profit": 90,
            "largest_floating_profit": 300,
            "largest_floating_loss": -100,
        }
    )
    assert {type(value) for value in figures.values()} == {float}


def test_each_leg_of_a_reversal_pays_its_own_commission():
    trades = trades_of(played(daily(close=[100] * 3), [LONG, SHORT], commission=0.01).ledger)
    bought = 1000 / 1.01
    assert trades.costs == pytest.approx([0.02 * bought, 0.01 * 0.99 * bought / 1.01])
    assert trades.profit == pytest.approx(-trades.costs)


def test_no_trades_make_zeros():
    assert set(statistics(played(gapped(5), [FLAT] * 4).ledger).values()) == {0}


@pytest.mark.parametrize("opening", [100, 300])
@pytest.mark.parametrize("last_order", [FLAT, LONG, SHORT])
def test_ruin_is_charged_to_the_trade_that_caused_it(opening, last_order):
    close = 10 if last_order == LONG else 300
    prices = daily(open=[100, 100, opening, 1], close=[100, 100, close, 1])
    ledger = played(prices, [SHORT, last_order, FLAT], leverage=2).ledger
    figures = statistics(ledger)
    json.dumps(figures, allow_nan=False)
    assert ledger.is_ruined == (opening == 300 or last_order != FLAT)
    assert figures["largest_loss"] == pytest.approx(-1000 * ledger.is_ruined, abs=0.01)
    assert figures["largest_profit"] == figures["floating_profit"] == 0


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 60]), st.booleans())
def test_the_trades_add_up_to_the_account(seed, leverage, is_portfolio):
    generator = np.random.default_rng(seed)
    terms = {"commission": 0.001, "spread": 0.1, "swap": (0.001, -0.0002), "leverage": leverage}
    if is_portfolio:
        prices = {"A": gapped(30, seed), "B": gapped(30, seed + 1)[["close"]]}
        desk = played(prices, generator.integers(3, size=(29, 3)) / 2, Portfolio, **terms)
    else:
        orders = generator.integers(-2, 3, (29, 1)) / 2
        desk = played(gapped(30, seed), orders, actions="continuous", **terms)
    ledger, trades = desk.ledger, trades_of(desk.ledger)
    assert trades.profit.sum() == pytest.approx(ledger.equity[-1] - 1000)
    if not ledger.is_ruined:
        assert trades.costs.sum() == pytest.approx(statistics(ledger)["costs"])


def test_equity_and_trades_agree_with_the_backtesting_package():
    prices, commission, capital = gapped(200), 0.001, 1e12  # it trades only whole units
    actions = np.random.default_rng(1).integers(3, size=199)
    actions[0] = actions[-1] = FLAT  # it gives no order after the first bar

    class Listed(Strategy):
        def init(self):
            pass

        def next(self):
            bar = len(self.data) - 1
            if bar < len(actions) and actions[bar] != actions[bar - 1]:
                self.position.close()
                if actions[bar] != FLAT:
                    (self.buy if actions[bar] == LONG else self.sell)(size=1 - 1e-12)

    bars = prices.rename(columns=str.title).assign(High=prices.max(axis=1), Low=prices.min(axis=1))
    theirs = Backtest(bars, Listed, cash=capital, commission=commission).run()
    ledger = played(prices, actions, commission=commission, capital=capital).ledger
    assert ledger.equity == pytest.approx(theirs["_equity_curve"]["Equity"].to_numpy(), rel=1e-7)
    assert trades_of(ledger).profit == pytest.approx(theirs["_trades"]["PnL"].to_numpy(), abs=1e5)


def test_the_baseline_is_what_the_environment_pays_for_it():
    terms = {"commission": 0.002, "spread": 0.1}
    one = played(gapped(20), [LONG] * 19, **terms)
    assets = {"A": gapped(20), "B": gapped(20, 1)}
    several = played(assets, [[0, 1, 1]] * 19, Portfolio, **terms)
    for desk in (one, several):
        equity = baseline_equity(desk.market, desk.settings, 0, 19)
        assert equity == pytest.approx(desk.ledger.equity)
        assert luck_of(desk.ledger).p_value == 1


def test_a_late_entry_that_is_then_held_has_no_timing():
    prices = daily(close=100 * np.exp(np.abs(np.arange(-150, 151)) / 100))
    assert luck_of(played(prices, [FLAT] * 150 + [LONG] * 150).ledger).p_value == 1


def test_the_shifts_are_those_of_a_plain_loop():
    positions, returns = np.random.default_rng(0).normal(size=(2, 37, 3))
    gains = [(np.roll(positions, k, axis=0) * returns).sum() for k in range(37)]
    assert luck(positions, returns).gains == pytest.approx(gains)


@pytest.mark.parametrize("columns", [["open", "close"], ["close"]])
def test_luck_credits_only_the_moves_after_a_fill(columns):
    prices = MarkovMarket((0.5, 0.5)).sample(400, seed=0)[columns]
    rises = np.where(np.diff(prices["close"]) > 0, LONG, SHORT)
    next_bar, bar_after = (luck_of(played(prices, x).ledger) for x in (rises, np.roll(rises, -1)))
    assert (next_bar.p_value < 0.01, bar_after.p_value < 0.01) == (
        "open" in columns,
        "open" not in columns,
    )


RULES = {
    "momentum": lambda levels: np.sign(np.diff(levels, prepend=0)),
    "slow momentum": lambda levels: np.sign(levels),
    "buys the falls": lambda levels: np.clip(-5 * levels, -1, 1),
    "long after a dip": lambda levels: 1.0 * (levels < np.maximum.accumulate(levels) - 0.05),
}


@pytest.mark.parametrize("drift", [0, 0.0005])
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_random_walks_seldom_show_an_edge(rule, drift):
    walks = np.random.default_rng(0).normal(drift, 0.01, (1000, 250))
    p = np.array([luck(rule(r.cumsum())[:-1, None], r[1:, None], 18).p_value for r in walks])
    assert (p < 0.01).mean() < 0.02


def test_positions_that_ignore_the_prices_get_p_values_of_the_right_size():
    pairs = np.random.default_rng(0).normal(size=(1000, 2, 250, 1))
    p = np.array([luck(np.sign(positions), returns).p_value for positions, returns in pairs])
    for level in (0.05, 0.25, 0.5):
        assert (p < level).mean() == pytest.approx(level, abs=0.04)
