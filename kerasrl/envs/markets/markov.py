"""A synthetic market whose next move depends on its last few, so its best policy is known."""

import bisect
import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from kerasrl.envs.markets.accounts import POSITIONS
from kerasrl.envs.prices.reading import read_prices
from kerasrl.errors import PricesError, SettingsError
from kerasrl.settings.config import count

_MOST_STATES = 100_000
_HORIZON = 500  # bars of value iteration; a chain forgets its state long before


@dataclass(frozen=True, eq=False)
class MarkovMarket:
    """A synthetic market whose next move depends on its last few, so its best policy is known.

    Pass it as a market's `prices`, to trade 100,000 bars of it, or draw bars with `sample`.
    The default rises with chance 0.65 after two like moves, and falls with that chance after two
    unlike ones. `MarkovMarket((0.5, 0.5))` is a random walk.

    :param table: Chances, with an axis for each past move, oldest first, and one for the next. For
        an order of 2, `table[a, b, c]` is the chance of move c after moves a and then b.
    :param moves: The log return of each move.
    """

    table: Any = (((0.35, 0.65), (0.65, 0.35)), ((0.65, 0.35), (0.35, 0.65)))
    moves: Any = (-0.005, 0.005)

    def __post_init__(self) -> None:
        try:
            table, moves = np.array(self.table, np.float64), np.array(self.moves, np.float64)
        except TypeError, ValueError:
            raise SettingsError("table and moves must be numbers, in rows of one length.") from None
        if moves.ndim != 1 or set(table.shape) != {len(moves)} or not np.isfinite(moves).all():
            raise SettingsError(
                "table needs an axis for each past move and one for the next, each as long as the "
                f"list of moves. Its shape is {table.shape}, and the moves are {self.moves}."
            )
        if (table < 0).any() or not np.allclose(table.sum(axis=-1), 1):
            raise SettingsError("The chances along table's last axis must add up to 1.")
        object.__setattr__(self, "table", table)
        object.__setattr__(self, "moves", moves)

    @property
    def order(self) -> int:
        """How many past moves the next one depends on."""
        return self.table.ndim - 1

    @classmethod
    def fit(cls, prices: Any, order: int = 2, bins: int = 3) -> Self:
        """The market that moves as one asset's `prices` did, given as a file or a frame.

        The log returns from close to close go into `bins` of equal counts, or into fewer where many
        are equal. A move is its bin's mean, and depends on the last `order` moves.
        """
        order, bins = count("order", order), count("bins", bins, minimum=2)
        if bins ** min(order, 64) > _MOST_STATES:
            raise SettingsError(
                f"{bins} bins to the order {order} is over {_MOST_STATES:,} states."
            )
        returns = _log_returns(prices)
        if len(returns) <= max(order, bins):
            raise PricesError(f"{len(returns) + 1} bars are too few for this order and these bins.")
        edges = np.quantile(returns, np.arange(1, bins) / bins, method="lower")
        # Rounding keeps equal moves together, where a price's last digit would part them.
        _, labels = np.unique(
            np.searchsorted(edges.round(9), returns.round(9)), return_inverse=True
        )
        sizes = np.bincount(labels)
        counts = np.zeros([len(sizes)] * (order + 1))
        np.add.at(counts, tuple(np.lib.stride_tricks.sliding_window_view(labels, order + 1).T), 1)
        counts += sizes / sizes.sum()  # a state that was never seen moves as the whole file does
        table = counts / counts.sum(axis=-1, keepdims=True)
        return cls(table, np.bincount(labels, returns) / sizes)

    def sample(self, bars: int, seed: int | None = None) -> pd.DataFrame:
        """A frame of `open` and `close` for that many hourly bars, from 2000 on.

        The first opens at 100, and each other at the last close. `seed` makes them repeatable.
        """
        bars, size = count("bars", bars, minimum=1), len(self.moves)
        generator = np.random.default_rng(None if seed is None else count("seed", seed))
        limits = self._rows.cumsum(axis=1)[:, :-1].tolist()
        state, drawn = int(generator.integers(len(limits))), []
        for chance in generator.random(bars).tolist():
            drawn.append(bisect.bisect(limits[state], chance))
            state = (state * size + drawn[-1]) % len(limits)
        levels = np.concatenate([[0], self.moves[drawn].cumsum()])
        if np.abs(levels).max() > 600:
            raise SettingsError(f"This market drifts beyond any number within {bars:,} bars.")
        prices = 100 * np.exp(levels)
        times = pd.date_range("2000-01-01", periods=bars, freq="h", name="time", unit="s")
        return pd.DataFrame({"open": prices[:-1], "close": prices[1:]}, times)

    def best_policy(self, commission: float, at_open: bool = True) -> np.ndarray:
        """The action with the most log return, indexed by the last moves and the last action.

        Actions are 0 (flat), 1 (long) and 2 (short), so an order of 2 gives [moves, moves, 3].
        `commission` is the fraction paid on each side. Unless `at_open`, an order is filled a whole
        bar later, at the next close.
        """
        rows, size = self._rows, len(self.moves)
        following = (np.arange(len(rows))[:, None] * size + np.arange(size)) % len(rows)
        drift = rows @ self.moves
        if not at_open:
            drift = (rows * drift[following]).sum(axis=1)
        costs = commission * np.abs(POSITIONS[:, None] - POSITIONS)
        value = np.zeros((len(rows), len(POSITIONS)))  # by state, and by the position held
        for _ in range(_HORIZON):
            ahead = drift[:, None] * POSITIONS + np.einsum("sm,smp->sp", rows, value[following])
            q = ahead[:, None] - costs
            value = q.max(axis=2)
        return q.round(12).argmax(axis=2).reshape(*self.table.shape[:-1], -1)

    def best_positions(self, prices: Any, commission: float) -> pd.Series:
        """The position, -1, 0 or 1, that `best_policy` orders after each bar, starting flat.

        Each return in `prices` counts as the nearest of `moves`. Orders are filled at the next open
        if the prices have one. Returns a series with the bars' times.
        """
        bars = read_prices(prices)
        policy = self.best_policy(commission, at_open="open" in bars).reshape(-1, 3).tolist()
        labels = np.abs(_log_returns(bars)[:, None] - self.moves).argmin(axis=1).tolist()
        states = itertools.accumulate(
            labels, lambda state, move: (state * len(self.moves) + move) % len(policy), initial=0
        )
        actions = [0]
        for bar, state in enumerate(states):
            actions.append(policy[state][actions[-1]] if bar >= self.order else 0)
        return pd.Series(POSITIONS[actions[1:]], bars.index, name="position")

    @property
    def _rows(self) -> np.ndarray:
        return self.table.reshape(-1, len(self.moves))


def _log_returns(prices: Any) -> np.ndarray:
    bars = read_prices(prices)
    if "close" not in bars:
        raise PricesError("A Markov market has one asset. Pass one column of these prices.")
    return np.diff(np.log(bars["close"].to_numpy()))
