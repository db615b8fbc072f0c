"""A ledger as a list of trades. A trade is a spell on one side of one asset, whatever its size."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kerasrl.envs.markets.ledger import Ledger


class Trades(NamedTuple):
    """An entry for each trade, in order of opening. Rows are the ledger's.

    Profits are in money and after costs, and add up to the change of equity. A trade that is still
    open is valued at the last close.
    """

    asset: np.ndarray
    side: np.ndarray  # 1 long, -1 short
    entry: np.ndarray  # the row of its first fill
    exit: np.ndarray  # the row of its last, or the last row
    entry_price: np.ndarray
    exit_price: np.ndarray
    is_open: np.ndarray
    profit: np.ndarray
    costs: np.ndarray
    peak: np.ndarray  # the most that it had made at any close while open
    trough: np.ndarray


class _Legs(NamedTuple):
    """Each row's money, [assets, rows], parted between what was held before its fill and after."""

    sides: np.ndarray
    gains_before: np.ndarray
    gains_after: np.ndarray
    costs_before: np.ndarray
    costs_after: np.ndarray


def trades_of(ledger: Ledger) -> Trades:
    legs, n_rows = _legs(ledger), len(ledger.equity)
    # Assets lie end to end. Each starts with a flat row, so no trade runs into the next asset.
    sides = legs.sides.ravel()
    is_held, changes = sides != 0, np.diff(sides, prepend=0) != 0
    (opens,) = (is_held & changes).nonzero()
    (ends,) = (is_held & np.append(changes[1:], True)).nonzero()
    asset, entry = np.divmod(opens, n_rows)
    is_last = ends % n_rows == n_rows - 1
    exit_ = ends % n_rows + ~is_last

    def so_far(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Running totals within each trade at its closes, and each trade's whole."""
        steps = (after.ravel() + before.ravel() * ~changes)[is_held]
        # One sum over all trades would lose the small ones of an account that has shrunk.
        running = pd.Series(steps).groupby(np.repeat(firsts, lengths)).cumsum().to_numpy()
        return running, running[firsts + lengths - 1] + before[asset, exit_] * ~is_last

    lengths = ends - opens + 1
    firsts = lengths.cumsum() - lengths
    floating, profit = so_far(
        legs.gains_before - legs.costs_before, legs.gains_after - legs.costs_after
    )
    fill, close = ledger.market.fill[ledger.rows], ledger.market.close[ledger.rows]
    trades = Trades(
        asset=asset,
        side=sides[opens].astype(np.int64),
        entry=entry,
        exit=exit_,
        entry_price=fill[entry, asset],
        exit_price=np.where(is_last, close[exit_, asset], fill[exit_, asset]),
        is_open=is_last & (not ledger.is_ruined),
        profit=profit,
        costs=so_far(legs.costs_before, legs.costs_after)[1],
        peak=np.maximum.reduceat(floating, firsts),
        trough=np.minimum.reduceat(floating, firsts),
    )
    order = entry.argsort(kind="stable")
    return Trades(*(column[order] for column in trades))


def _legs(ledger: Ledger) -> _Legs:
    fill, close = ledger.market.fill[ledger.rows], ledger.market.close[ledger.rows]
    sides, fees = np.sign(ledger.orders), ledger.fees.copy()
    held, bought = np.zeros_like(fill), ledger.values * fill / close
    held[1:] = ledger.values[:-1] * fill[1:] / close[:-1]
    before, after = held.copy(), ledger.values - bought
    before[1:] -= ledger.values[:-1]
    if ledger.is_ruined:
        # The account lost all that it had and no more, whatever the bar's prices came to.
        at_fill = ledger.equity[-2] + (before[-1] - ledger.swap[-1] - fees[-1]).sum()
        gains, sizes = after, np.abs(bought[-1])
        if at_fill <= 0 or not sizes.any():
            sides[-1] = bought[-1] = after[-1] = 0
            fees[-1] *= held[-1] != 0
            gains, sizes = before, np.abs(held[-1])
        counted = (before[-1] + after[-1] - ledger.swap[-1] - fees[-1]).sum()
        gains[-1] += (ledger.equity[-1] - ledger.equity[-2] - counted) * sizes / sizes.sum()
    # A reversal pays for both legs, each by its size.
    traded = np.abs(held) + np.abs(bought)
    closing = fees * np.divide(np.abs(held), traded, np.zeros_like(fees), where=traded > 0)
    return _Legs(sides.T, before.T, after.T, (closing + ledger.swap).T, (fees - closing).T)
