"""The position that an agent wants after the last bar of some prices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kerasrl.envs.markets.accounts import POSITIONS
from kerasrl.envs.markets.desk import Desk, Observations
from kerasrl.envs.markets.portfolio import PortfolioDesk
from kerasrl.envs.markets.trading import TradingDesk
from kerasrl.errors import PricesError, SettingsError
from kerasrl.experiments.backtests.trader import Trader

_WORDS = {"flat": 0.0, "long": 1.0, "short": -1.0}
_ROUNDING = 0.01  # weights typed to a few digits may add up to a little over 1


@dataclass(frozen=True, repr=False)
class Signal:
    """Positions are before leverage: from -1 to 1, or a portfolio's weight for each asset."""

    time: pd.Timestamp  # of the last bar
    position: float | dict[str, float]  # to hold from the next fill on
    action: Any  # the same, as the environment takes it
    held: float | dict[str, float]  # at the last bar
    is_held_assumed: bool

    def as_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        return vars(self) | {"time": self.time.isoformat()}

    def __repr__(self) -> str:
        held = f"Held until then: {_in_words(self.held)}"
        if self.is_held_assumed:
            held += ", if the agent's earlier signals were followed"
        return f"After the bar of {self.time}: {_in_words(self.position)}\n{held}."


class _Live(Desk):
    """Plays up to the last bar, shows `held` there, and ends by noting the order that follows."""

    held: np.ndarray | None = None
    seen_as: str

    def use_split(self, split: str) -> None:
        market = self.market
        self.split, self.last = split, len(market.times) - 1
        if self.last < market.first_bar:
            raise PricesError(
                f"These prices have {self.last + 1:,} bars, but the agent needs "
                f"{market.first_bar + 1:,} to warm its features up and fill its window."
            )
        test = int(market.times.searchsorted(market.split_dates[1]))
        self.first = max(market.first_bar, test if test <= self.last else 0)

    def observe(self) -> Observations:
        seen = super().observe()  # type: ignore[safe-super]
        if self.held is not None and self.accounts.bars[0] == self.last:
            seen[self.seen_as] = self.held[None].astype(np.float32)
        self.shown = seen[self.seen_as][0].copy()
        return seen

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        accounts, s = self.accounts, self.settings
        is_last = accounts.bars == self.last
        if is_last[0]:
            self.answer = self.shown, self._decode(actions)[0][0]
            self.ledger = self._writing  # which ends the pass
        else:
            self.orders, trades = self._decode(actions)
            if accounts.step(self.orders * s.leverage, trades).is_ruined[0]:  # it starts again
                accounts.equity[:], accounts.values[:], self.orders[:] = s.capital, 0, 0
        return np.zeros(1), np.zeros(1, bool), is_last


class _LiveTrading(_Live, TradingDesk):
    seen_as = "position"


class _LivePortfolio(_Live, PortfolioDesk):
    seen_as = "weights"


def signal(
    source: Any,
    prices: Any,
    *,
    position: Any = None,
    env: Any = None,
    wrappers: Any = None,
    custom_objects: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Signal:
    """What to hold after the last bar of `prices`, given the `position` held now.

    The answer is the action that `backtest` would take there. It is before leverage, and is meant
    to be filled in the next bar. `source`, `env`, `wrappers`, `custom_objects` and `changes` are as
    in `backtest`.

    :param prices: A file, a frame or a portfolio's several, ending with a finished bar. They need
        enough bars to warm the features up and fill the window.
    :param position: A number from -1 to 1, "flat", "long" or "short", or a portfolio's weights in
        order or by name. If unset, it is what the agent would hold, had it traded these prices from
        the start of its test period, or else from their first bar.
    :returns: A result with the last bar's `time`, the `position` to hold (for a portfolio, a dict
        of weights), the same as the environment's `action`, what was `held`, and `is_held_assumed`.
        `as_dict()` gives plain values.
    """
    trader = Trader(source, env, wrappers, custom_objects=custom_objects)
    desk_class = _LivePortfolio if trader.is_portfolio else _LiveTrading
    desk = desk_class(1, trader.market_arguments(prices, changes))
    assets = list(desk.market.assets)
    if position is not None:
        is_discrete = desk.settings.actions == "discrete"
        desk.held = (
            _weights(position, assets) if trader.is_portfolio else _position(position, is_discrete)
        )
        if not trader.remembers:
            desk.first = desk.last
    trader.play(desk)
    shown, orders = desk.answer

    def plain(values: np.ndarray) -> Any:
        return (
            dict(zip(assets, values.tolist(), strict=True))
            if trader.is_portfolio
            else values.item()
        )

    return Signal(
        time=desk.market.times[-1],
        position=plain(orders),
        action=desk.action_for(orders[None])[0].tolist(),
        held=plain(shown if desk.held is None else desk.held),
        is_held_assumed=position is None,
    )


def _position(position: Any, is_discrete: bool) -> np.ndarray:
    values = _numbers(_WORDS.get(str(position).strip().lower(), position))
    if len(values) != 1 or not (values[0] in POSITIONS if is_discrete else abs(values[0]) <= 1):
        allowed = (
            "1 (long), 0 (flat) or -1 (short)" if is_discrete else "from -1 (short) to 1 (long)"
        )
        raise SettingsError(f"position must be {allowed}, not {position!r}.")
    return values


def _weights(position: Any, assets: list[str]) -> np.ndarray:
    given = position
    if isinstance(given, str):
        parts = given.split(",")
        pairs = [part.rpartition("=") for part in parts]
        given = {name.strip(): x for name, _, x in pairs} if "=" in given else parts
    if isinstance(given, Mapping | pd.Series):
        given = dict(given)
        given = [given.get(name, 0) for name in assets] if given.keys() <= set(assets) else []
    values = _numbers(given)
    if str(position).strip().lower() in ("flat", "0"):
        values = np.zeros(len(assets))
    if len(values) != len(assets) or not (values.min() >= 0 and values.sum() <= 1 + _ROUNDING):
        raise SettingsError(
            f"position must be the weights of {', '.join(assets)}, in that order or as "
            f"NAME=WEIGHT, from 0 and adding up to 1 at most (cash is the rest), not {position!r}."
        )
    return values


def _numbers(given: Any) -> np.ndarray:
    try:
        return np.array(given, np.float64).ravel()
    except TypeError, ValueError:
        return np.zeros(0)


def _in_words(position: float | dict[str, float]) -> str:
    if isinstance(position, dict):
        weights = [*position.items(), ("cash", max(1 - sum(position.values()), 0))]
        return ", ".join(f"{name} {weight:.1%}" for name, weight in weights)
    side = "long" if position > 0 else "short" if position < 0 else "flat"
    return f"{side} ({position:.3g})"
