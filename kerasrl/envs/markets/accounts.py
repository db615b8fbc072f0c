"""The money: fills, costs, gains and ruin, for any number of accounts at once."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kerasrl.errors import SettingsError
from kerasrl.settings.markets import MarketSettings

if TYPE_CHECKING:
    from kerasrl.envs.markets.market import Market

POSITIONS = np.array([0.0, 1.0, -1.0])  # flat, long and short, by action
# A ruined account keeps this share of its last equity, so that its log return is finite.
RUIN = 1e-6


class Bar(NamedTuple):
    """What one bar did to each account. Costs are in money, for each asset."""

    fees: np.ndarray  # commission and spread
    swap: np.ndarray | float
    is_ruined: np.ndarray


class Accounts:
    """`values` is each position's signed worth at the close of `bars`; the rest is cash."""

    def __init__(self, market: Market, s: MarketSettings, n: int) -> None:
        self.bars = np.zeros(n, np.int64)
        self.equity = np.full(n, s.capital)
        self.values = np.zeros((n, len(market.assets)))
        self._ones = np.ones(len(market.assets))  # a product is quicker than `sum`

        half_spread = market.spread / market.fill / 2
        # A purchase pays commission on the ask and a sale on the bid. The price is midway.
        buying = half_spread + s.commission * (1 + half_spread)
        selling = half_spread + s.commission * (1 - half_spread)
        if s.leverage * buying.max() >= 1:
            raise SettingsError(
                f"At leverage={s.leverage:g}, one order's commission and spread would cost the "
                "whole account."
            )
        gap = market.fill / np.concatenate([market.fill[:1], market.close[:-1]]) - 1
        run, low, high = (x / market.fill - 1 for x in (market.close, market.low, market.high))
        self._table = np.array([gap, run, buying, -selling, low, high], order="C")
        self._nights, self._swap = market.nights, np.broadcast_to(s.swap, 2)
        self._pays_swap = self._swap.any()

    def step(self, exposures: np.ndarray, trades: np.ndarray | bool) -> Bar:
        """Moves on a bar. Where `trades`, each position is set to `exposures` times the equity.

        That is the equity left after the order's own costs, so a full position borrows nothing.
        """
        self.bars += 1
        gap, run, buying, selling, low, high = self._table.take(self.bars, axis=1)
        swap: np.ndarray | float = 0.0
        if self._pays_swap:
            nightly = np.where(self.values > 0, self._swap[0], -self._swap[1])
            swap = self.values * nightly * self._nights[self.bars, None]
        gains = self.values * gap
        held, before = self.values + gains, self.equity + (gains - swap).dot(self._ones)

        # Costs are linear in the equity left while no order changes side, and those only ever
        # change from buying to selling. So this ends within a round for each asset.
        after: np.ndarray = before
        rates: np.ndarray = np.zeros_like(held)
        for _ in self._ones:
            sides: Any = trades * np.where(exposures * after[:, None] > held, buying, selling)
            if (sides == rates).all():
                break
            rates = sides
            after = (before + (rates * held).dot(self._ones)) / (
                1 + (rates * exposures).dot(self._ones)
            )
        values = np.where(trades, exposures * after[:, None], held)

        gains = values * run
        equity = after + gains.dot(self._ones)
        worst = after + np.minimum(values * low, values * high).dot(self._ones)
        floor = RUIN * self.equity
        is_ruined = np.minimum(np.minimum(equity, worst), after) <= floor
        self.equity, self.values = equity, values + gains
        if is_ruined.any():
            self.equity[is_ruined] = floor[is_ruined]
        return Bar(rates * (values - held), swap, is_ruined)
