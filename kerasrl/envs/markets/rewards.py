"""What a change of equity earns."""

import numpy as np

from kerasrl.envs.markets.market import Market
from kerasrl.settings.markets import MarketSettings

_MEMORY = 100  # bars, for the differential Sharpe ratio
_LEAST_VARIANCE = 0.01  # as a share of the market's, or a long flat spell would make it explode


class Rewards:
    """`moments` has each account's moving mean and mean square of returns, and the least square."""

    def __init__(self, market: Market, s: MarketSettings, n: int) -> None:
        self._kind, self._market, self._leverage = s.reward, market, s.leverage
        self.moments = np.zeros((3, n))

    def restart(self, accounts: np.ndarray, bars: np.ndarray) -> None:
        """The mean square starts at that of a full position over the bars before."""
        if self._kind != "differential_sharpe":
            return
        for account, bar in zip(accounts, bars, strict=True):
            returns = np.diff(np.log(self._market.close[max(0, bar - _MEMORY) : bar + 1]), axis=0)
            square = self._leverage**2 * (np.square(returns).sum() / max(returns.size, 1) or 1e-4)
            self.moments[:, account] = 0, square, _LEAST_VARIANCE * square

    def __call__(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        if self._kind == "log_return":
            return np.log(after / before)
        if self._kind == "profit":
            return after - before
        return self._differential_sharpe(after / before - 1)

    def _differential_sharpe(self, returns: np.ndarray) -> np.ndarray:
        """How much this return moves a moving Sharpe ratio (Moody and Saffell, 1998)."""
        mean, square, least = self.moments
        np.maximum(square, mean**2 + least, out=square)
        mean_change, square_change = returns - mean, returns**2 - square
        reward = (square * mean_change - mean * square_change / 2) / (square - mean**2) ** 1.5
        mean += mean_change / _MEMORY
        square += square_change / _MEMORY
        return reward
