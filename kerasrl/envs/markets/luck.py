"""Whether the timing of some positions can be told from luck."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from kerasrl.envs.markets.ledger import Ledger

EDGE_LEVEL = 0.01
_LEAST_CHANGE = 1e-3  # of a full position; a saturated network still wobbles in its last digits


class Luck(NamedTuple):
    """Gains are sums over the bars of position times return, before costs and leverage."""

    p_value: float
    gains: np.ndarray  # with the positions moved later by 0, 1, 2... bars; empty if they are fixed
    p_by_shifts: float

    @property
    def timing_gain(self) -> float:
        """What the positions gained beyond the same ones at any other time."""
        return float(self.gains[0] - self.gains.mean()) if len(self.gains) else 0.0


def luck_of(ledger: Ledger, history: int = 1) -> Luck:
    """Each order earns the move from its own fill to the next, and the last up to the close."""
    fill, close = ledger.market.fill[ledger.rows], ledger.market.close[ledger.rows]
    prices = np.concatenate([fill[1:], close[-1:]])
    in_view = ledger.market.first_bar + history + 1
    return luck(ledger.orders[1:], prices[1:] / prices[:-1] - 1, in_view)


def luck(positions: np.ndarray, returns: np.ndarray, in_view: int = 0) -> Luck:
    """Both are [bars, assets]. The p-value is the larger of two.

    The first is the share of circular shifts of the positions that gain as much. Every shift has
    the same exposure and turnover, so the market's drift and the costs favour none. Shifts to up
    to `in_view` bars earlier are left out, as they would trade on returns that the agent had seen.

    That is exact only for positions that ignore the prices. A slow rule that buys after falls
    beats its own shifts on a random walk (the bias of Stambaugh, 1999), so the second is the chance
    of as large a gain in a fair game, which holds for any rule that can't see ahead.
    """
    entered = positions[positions.any(axis=1).argmax() :]
    if np.ptp(entered, axis=0).max() < _LEAST_CHANGE:
        return Luck(1.0, np.zeros(0), 1.0)
    spectrum = np.fft.rfft(positions, axis=0).conj() * np.fft.rfft(returns, axis=0)
    gains = np.fft.irfft(spectrum.sum(axis=1), len(returns))
    gains = gains[: len(gains) - min(in_view, len(gains) // 4)]
    size = np.linalg.norm((positions * returns).sum(axis=1))
    by_shifts = np.mean(gains >= gains[0] - 1e-9 * size)  # rounding mustn't break a tie
    in_a_fair_game = NormalDist().cdf(-gains[0] / size) if size else 1.0
    return Luck(float(max(by_shifts, in_a_fair_game)), gains, float(by_shifts))
