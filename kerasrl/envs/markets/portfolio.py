"""kerasrl/Portfolio-v0: cash and several assets, rebalanced each bar. See docs/trading.md."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import spaces

from kerasrl.envs.markets.assets import several_assets
from kerasrl.envs.markets.desk import Desk, Observations
from kerasrl.envs.markets.env import MarketEnv, VectorMarketEnv
from kerasrl.envs.markets.market import Market
from kerasrl.errors import EnvError, SettingsError
from kerasrl.settings.markets import PortfolioSettings

MOST_ALLOCATIONS = 2_000


def allocations(n_assets: int, parts: int) -> np.ndarray:
    """Every way to deal out `parts`, as [ways, 1 + assets] weights. All in cash comes first."""
    if (size := math.comb(n_assets + parts, parts)) > MOST_ALLOCATIONS:
        raise SettingsError(
            f"grid={parts} over cash and {n_assets} assets makes {size:,} allocations, and the "
            f"limit is {MOST_ALLOCATIONS:,}. Lower grid, choose fewer assets, or use an agent "
            "with continuous actions, such as PPO."
        )
    deals = itertools.combinations_with_replacement(range(n_assets + 1), parts)
    return np.array([np.bincount(deal, minlength=n_assets + 1) for deal in deals]) / parts


class PortfolioDesk(Desk):
    """Actions list cash first. Continuous ones are divided by their sum; all zeros is all cash."""

    lowest_order = 0

    def __init__(self, n: int, kwargs: dict[str, Any]) -> None:
        s = PortfolioSettings.parse(kwargs)
        super().__init__(Market(several_assets(s.prices, s.assets), s), s, n)
        size = len(self.market.assets)
        self.grid = allocations(size, s.grid) if s.actions == "discrete" else None
        self.action_space = (
            spaces.Box(0, 1, (size + 1,)) if self.grid is None else spaces.Discrete(len(self.grid))
        )

    def settled(self) -> dict[str, Any]:
        return super().settled() | {"assets": list(self.market.assets)}

    def _decode(self, actions: np.ndarray) -> tuple[np.ndarray, bool]:
        if self.grid is not None:
            is_index = actions.size == self.n and actions.dtype.kind in "iu"
            if not is_index or actions.astype(np.uint64).max() >= len(self.grid):
                raise EnvError(f"The actions are 0 to {len(self.grid) - 1}, not {actions}.")
            return self.grid[actions.ravel(), 1:], True
        shape = (self.n, len(self.market.assets) + 1)
        if actions.shape != shape or not np.isfinite(actions).all():
            raise EnvError(f"An action is {shape[1]} weights, with cash first, not {actions}.")
        weights = np.maximum(actions, 0, dtype=np.float64)
        return weights[:, 1:] / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300), True

    def observe(self) -> Observations:
        """`weights` are the assets', as they have drifted. Cash has the rest."""
        accounts = self.accounts
        weights = accounts.values / (self.settings.leverage * accounts.equity[:, None])
        # After ruin they are a multiple of next to nothing.
        weights = weights.clip(0, 2).astype(np.float32)
        return {"market": self.market.windows(accounts.bars), "weights": weights}

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.market.close, self.market.times, list(self.market.assets))

    def action_for(self, orders: np.ndarray) -> np.ndarray:
        if self.grid is not None:
            return np.square(orders[:, None] - self.grid[:, 1:]).sum(axis=2).argmin(axis=1)
        cash = (1 - orders.sum(axis=1, keepdims=True)).clip(0)
        return np.concatenate([cash, orders], axis=1, dtype=np.float32)


class Portfolio(MarketEnv):
    desk_class = PortfolioDesk


class VectorPortfolio(VectorMarketEnv):
    desk_class = PortfolioDesk
