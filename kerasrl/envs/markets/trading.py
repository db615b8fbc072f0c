"""kerasrl/Trading-v0: one asset, held long, short or not at all. See docs/trading.md."""

from typing import Any

import numpy as np
import pandas as pd
from gymnasium import spaces

from kerasrl.envs.markets.accounts import POSITIONS
from kerasrl.envs.markets.assets import one_asset
from kerasrl.envs.markets.desk import Desk, Observations, Policy
from kerasrl.envs.markets.env import MarketEnv, VectorMarketEnv
from kerasrl.envs.markets.foresight import Foresight
from kerasrl.envs.markets.market import Market
from kerasrl.errors import EnvError
from kerasrl.settings.markets import TradingSettings


class TradingDesk(Desk):
    """An order that repeats the last one holds its units, and pays nothing.

    An observation depends on the account through that order alone, so a signal needs no more.
    """

    lowest_order = -1

    def __init__(self, n: int, kwargs: dict[str, Any]) -> None:
        s = TradingSettings.parse(kwargs)
        super().__init__(Market(one_asset(s.prices, s.asset), s), s, n)
        self._is_discrete = s.actions == "discrete"
        self.action_space = spaces.Discrete(3) if self._is_discrete else spaces.Box(-1, 1, (1,))

    def _decode(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._is_discrete:
            if actions.size != self.n or not np.isfinite(actions).all():
                raise EnvError(f"An action is one position from -1 to 1, not {actions}.")
            orders = actions.reshape(-1, 1).astype(np.float64).clip(-1, 1)
        elif (
            actions.size != self.n
            or actions.dtype.kind not in "iu"
            or actions.astype(np.uint64).max() > 2
        ):
            raise EnvError(f"The actions are 0 (flat), 1 (long) and 2 (short), not {actions}.")
        else:
            orders = POSITIONS.take(actions).reshape(-1, 1)
        return orders, orders != self.orders

    def observe(self) -> Observations:
        windows = self.market.windows(self.accounts.bars)
        return {"market": windows[:, :, 0], "position": self.orders.astype(np.float32)}

    def hastened(self, policy: Policy) -> Policy:
        return Foresight(policy, self) if self._is_discrete else policy

    def frame(self) -> pd.DataFrame:
        return next(iter(self.market.assets.values()))

    def action_for(self, orders: np.ndarray) -> np.ndarray:
        if self._is_discrete:
            return np.abs(orders - POSITIONS).argmin(axis=1)
        return orders.astype(np.float32)


class Trading(MarketEnv):
    desk_class = TradingDesk


class VectorTrading(VectorMarketEnv):
    desk_class = TradingDesk
