"""Trading rules as demonstrators. A rule gives a position for each bar of a frame of prices."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from kerasrl.collection.spaces import Frames
from kerasrl.collection.stepper import Stepper
from kerasrl.errors import DemonstrationsError

if TYPE_CHECKING:
    import pandas as pd

    from kerasrl.envs.markets.desk import Desk

type Rule = Callable[[pd.DataFrame], Any]


def moving_average_cross(bars: pd.DataFrame, fast: int = 5, slow: int = 20) -> pd.Series:
    """Long while the fast average of the closes is above the slow one, and short while below."""
    if "close" not in bars:
        raise DemonstrationsError("moving_average_cross is a rule for one asset, not a portfolio.")
    ratio = bars["close"].rolling(fast).mean() / bars["close"].rolling(slow).mean()
    return np.sign((ratio - 1).round(12))


RULES: dict[str, Rule] = {"moving_average_cross": moving_average_cross}


def named(demos: Any) -> Rule | None:
    """The rule that `demos` is or names."""
    if isinstance(demos, str):
        return RULES.get(demos)
    return demos if callable(demos) else None


def name_of(rule: Rule) -> str:
    return getattr(getattr(rule, "func", rule), "__name__", type(rule).__name__)


def policy_of(rule: Rule, stepper: Stepper) -> Callable[[Frames], np.ndarray]:
    desks: list[Desk] = [core.desk for core in stepper.holders if hasattr(core, "desk")]
    if not desks:
        raise DemonstrationsError(
            f"A rule trades in kerasrl/Trading-v0 or kerasrl/Portfolio-v0, not in {stepper.name}. "
            "To record a function of observations, use Demonstrations.record."
        )
    orders = _orders(rule, desks[0])
    return lambda _: np.concatenate([desk.action_for(orders[desk.accounts.bars]) for desk in desks])


def _orders(rule: Rule, desk: Desk) -> np.ndarray:
    """[bars, assets]. The rule is shown nothing after the split, and is flat where it gives NaN."""
    from kerasrl.envs.markets.features import causal

    table = causal(rule, desk.frame().iloc[: desk.last + 1], "rule's position").fillna(0)
    assets = list(desk.market.assets)
    if len(table.columns) != len(assets):
        raise DemonstrationsError(
            f"The rule gave {len(table.columns)} columns, but needs one for each asset: "
            f"{', '.join(assets)}."
        )
    orders = (table[assets] if set(table) == set(assets) else table).to_numpy()
    is_wrong = (orders.min(axis=1) < desk.lowest_order) | (orders.sum(axis=1) > 1 + 1e-6)
    if is_wrong.any():
        raise DemonstrationsError(
            f"At {table.index[is_wrong.argmax()]} the rule gave {orders[is_wrong][0]}. A position "
            "runs from -1 (short) to 1 (long), and a portfolio's weights add up to 1 at most."
        )
    return orders
