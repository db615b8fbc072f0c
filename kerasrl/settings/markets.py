"""The arguments of the trading and portfolio environments."""

import datetime
import math
from numbers import Real as Number
from typing import Annotated, Any, Literal

import pydantic

from kerasrl.errors import did_you_mean
from kerasrl.settings.schema import Real, Settings, Whole, setting

Split = Literal["train", "validation", "test", "all"]
Width = Annotated[Real, pydantic.Field(ge=0)]
Rate = Annotated[Real, pydantic.Field(gt=-0.1, lt=0.1)]


class MarketSettings(Settings):
    prices: Any = setting(None, "A price file or a frame. If unset, a synthetic Markov market.")
    window: Whole = setting(16, "Bars in an observation.", ge=1, le=1_000)
    features: Any = setting(
        None, "Names of columns or of built-in features, or a function of the frame."
    )
    split: Split = setting("train", "The period to play.")
    splits: Any = setting(
        (0.7, 0.15, 0.15), "Three shares of the bars, or the first dates of validation and of test."
    )
    episode_bars: Whole = setting(256, "Length of a training episode.", unit="steps", ge=1)
    commission: Real = setting(
        0.0005, "Paid on each side.", unit="a fraction of the value traded", ge=0, lt=0.1
    )
    spread: Width | str = setting(0.0, "The full bid-ask width in price units, or its column.")
    swap: Rate | tuple[Rate, Rate] = setting(
        0.0, "The fraction of a position's value paid each night, or a pair for long and short."
    )
    capital: Real = setting(10_000.0, "Equity at the start.", gt=0)
    reward: Literal["log_return", "profit", "differential_sharpe"] = setting(
        "log_return", "What a step earns."
    )
    leverage: Real = setting(1.0, "Exposure over equity at entry.", gt=0, le=1_000)
    actions: Literal["discrete", "continuous"]

    @classmethod
    def _unknown(cls, name: str) -> str:
        advice = did_you_mean(name, cls.model_fields) or f" It takes {', '.join(cls.model_fields)}."
        return f"{cls.agent_name} has no argument {name!r}.{advice}"

    @pydantic.field_validator("features")
    @classmethod
    def _names_or_a_function(cls, value: Any) -> Any:
        if value is None or callable(value):
            return value
        names = value.split(",") if isinstance(value, str) else value
        if not (hasattr(names, "__len__") and len(names)):
            raise ValueError("isn't a list of names or a function")
        return [str(name).strip() for name in names]

    @pydantic.field_validator("splits")
    @classmethod
    def _shares_or_dates(cls, value: Any) -> Any:
        parts = value.strip("()[] ").split(",") if isinstance(value, str) else value
        parts = list(parts) if hasattr(parts, "__iter__") else []
        if len(parts) == 3:
            shares = [float(part) for part in parts]
            if min(shares) >= 0 and math.isclose(sum(shares), 1):
                return shares
        if len(parts) == 2 and not any(isinstance(part, Number) for part in parts):
            try:
                return [datetime.datetime.fromisoformat(str(x).strip()).isoformat() for x in parts]
            except ValueError:
                pass
        raise ValueError(
            "isn't three shares that add up to 1, such as [0.7, 0.15, 0.15], nor two dates, such "
            "as ['2022-01-01', '2023-01-01']"
        )


class TradingSettings(MarketSettings):
    agent_name = "Trading-v0"

    asset: str | None = setting(None, "The column to trade, in a file of several assets.")
    actions: Literal["discrete", "continuous"] = setting(
        "discrete", "0 flat, 1 long and 2 short, or a position from -1 to 1."
    )


class PortfolioSettings(MarketSettings):
    agent_name = "Portfolio-v0"

    assets: list[str] | None = setting(None, "The assets to trade; all if unset.", min_length=1)
    actions: Literal["discrete", "continuous"] = setting(
        "continuous", "An allocation from the grid, or a weight for cash and for each asset."
    )
    grid: Whole = setting(2, "Discrete allocations deal out this many equal parts.", ge=1, le=1_000)
