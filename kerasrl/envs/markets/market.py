"""Prices as arrays by bar and asset: what an agent sees, what it pays, and where the splits are."""

import numpy as np
import pandas as pd

from kerasrl.envs.markets.assets import Assets
from kerasrl.envs.markets.features import column_of, default_names, features_of, warm_up
from kerasrl.errors import PricesError, SettingsError
from kerasrl.settings.markets import MarketSettings

_YEAR = pd.Timedelta(days=365.25)


class Market:
    """Arrays are [bars, assets]. `fill` is the price at which the last bar's order is filled."""

    def __init__(self, assets: Assets, s: MarketSettings) -> None:
        self.assets, self._window = assets, s.window
        self.times: pd.DatetimeIndex = next(iter(assets.values())).index
        self.close, opens = self._column("close"), self._column("open")
        self.has_open = np.isfinite(opens)
        self.fill = np.where(self.has_open, opens, self.close)
        # The range is known to come after the fill only where that is at the open.
        self.low = np.where(self.has_open, np.fmin(self._column("low"), self.fill), self.fill)
        self.high = np.where(self.has_open, np.fmax(self._column("high"), self.fill), self.fill)
        self.spread = self._spread(s.spread)
        days = self.times.tz_localize(None).to_numpy("datetime64[D]").astype(np.int64)
        self.nights = np.diff(days, prepend=days[0])  # between each bar and the one before

        self.feature_source = s.features or default_names(list(assets.values()))
        tables = [features_of(bars, self.feature_source) for bars in assets.values()]
        if any(list(table) != list(tables[0]) for table in tables):
            raise PricesError("The feature function must give the same columns for every asset.")
        self.first_bar = max(warm_up(table, "feature") for table in tables) + s.window - 1
        self._features = np.ascontiguousarray(np.stack(tables, axis=1), np.float32)
        self._offsets = np.arange(1 - s.window, 1)
        self.split_dates = self._split_dates(s.splits)

    def windows(self, bars: np.ndarray) -> np.ndarray:
        """[len(bars), window, assets, features], each ending with its bar."""
        return self._features.take(bars[:, None] + self._offsets, axis=0)

    @property
    def bars_per_year(self) -> float:
        """Counted over the whole file, so nights, weekends and holidays are allowed for."""
        return (len(self.times) - 1) / ((self.times[-1] - self.times[0]) / _YEAR)

    def span(self, split: str) -> tuple[int, int]:
        """The split's first and last bars. Its first windows look back into the split before."""
        validation, test = (int(self.times.searchsorted(date)) for date in self.split_dates)
        start, end = {
            "train": (0, validation),
            "validation": (validation, test),
            "test": (test, len(self.times)),
            "all": (0, len(self.times)),
        }[split]
        if end - max(start, self.first_bar) < 2:
            raise PricesError(
                f"The split {split!r} has too few bars to trade. The prices have "
                f"{len(self.times):,}, from {self.times[0]} to {self.times[-1]}. The first "
                f"{self.first_bar:,} only fill the window of {self._window} and warm the features "
                f"up. Validation starts at {self.split_dates[0]}, and test at "
                f"{self.split_dates[1]}. Give more bars, a shorter window or other splits."
            )
        return max(start, self.first_bar), end - 1

    def _column(self, name: str) -> np.ndarray:
        missing = np.full(len(self.times), np.nan)
        return np.stack([bars.get(name, missing) for bars in self.assets.values()], axis=1)

    def _spread(self, spread: float | str) -> np.ndarray:
        if isinstance(spread, str):
            widths = np.stack([column_of(x, spread, "spread") for x in self.assets.values()], 1)
        else:
            widths = np.full_like(self.fill, spread)
        if not (is_usable := (widths >= 0) & (widths < self.fill)).all():
            bar, asset = np.argwhere(~is_usable)[0]
            raise PricesError(
                f"At {self.times[bar]} the spread is {widths[bar, asset]:g}, and the price "
                f"{self.fill[bar, asset]:g}. A spread is in price units, not in points or pips."
            )
        return widths

    def _split_dates(self, splits: list[float] | list[str]) -> list[pd.Timestamp]:
        if len(splits) == 3:
            after_end = self.times[-1] + pd.Timedelta(seconds=1)
            bars = (np.cumsum(splits)[:2] * len(self.times)).round().astype(int)
            return [self.times[bar] if bar < len(self.times) else after_end for bar in bars]
        dates = [pd.Timestamp(date) for date in splits]
        # Where only one side has a time zone, the other is taken to share it.
        dates = [x if x.tz and self.times.tz else x.replace(tzinfo=self.times.tz) for x in dates]
        if dates[0] > dates[1]:
            raise SettingsError(f"splits={splits} would start test before validation.")
        return dates
