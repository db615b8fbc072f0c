"""A backtest's charts as SVG. They hold none of the user's text, and don't grow with the bars."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from kerasrl.envs.markets.statistics import drawdown
from kerasrl.envs.markets.trades import Trades

if TYPE_CHECKING:
    from kerasrl.experiments.backtests.result import Backtest

AGENT, BASELINE, LONG, SHORT, INK = "#2457d6", "#98a2b3", "#0e9167", "#d6453d", "#344054"
ASSETS = ("#2457d6", "#e8930c", "#0e9167", "#9450c9", "#d6453d", "#1aa3c2")
MOST_MARKED = 60
MOST_POSITIONS = 1_000
_COLUMNS = 600
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kerasrl",
    "font.size": 9,
    "axes.edgecolor": "#d0d5dd",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.xmargin": 0.005,
    "axes.formatter.useoffset": False,
    "grid.color": "#eef0f4",
    "lines.linewidth": 1.2,
    "xtick.color": "#667085",
    "ytick.color": "#667085",
    "ytick.major.size": 0,
    "ytick.minor.size": 0,
} | {f"axes.spines.{side}": False for side in ("top", "right", "left")}


def svg(draw: Callable[..., None], height: float, *arguments: Any) -> str:
    """`height` is in inches, for a width of 10. The margins are fixed, so that charts line up."""
    with matplotlib.style.context(["default", _STYLE]):
        figure, text = Figure((10, height)), io.StringIO()
        draw(figure.add_axes((0.07, 0.42 / height, 0.915, 1 - 0.52 / height)), *arguments)
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=blank)
    return text.getvalue()[text.getvalue().index("<svg") :]


def equity(axes: Any, result: Backtest) -> None:
    curves = result.baseline_equity.to_numpy(), result.ledger.equity
    for values, colour in zip(curves, (BASELINE, AGENT), strict=True):
        axes.plot(*_thinned(_times(axes, result), values), color=colour, linewidth=1.5)
    _price_scale(axes, np.concatenate(curves), may_be_log=not result.ledger.is_ruined)


def drawdowns(axes: Any, result: Backtest) -> None:
    times = _times(axes, result)
    axes.plot(*_thinned(times, -drawdown(result.baseline_equity.to_numpy())), color=BASELINE)
    x, y = _thinned(times, -drawdown(result.ledger.equity))
    axes.fill_between(x, y, color=AGENT, alpha=0.15, linewidth=0)
    axes.plot(x, y, color=AGENT)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def prices(axes: Any, result: Backtest, asset: int, trades: Trades, start: int = 0) -> None:
    """The closes from row `start` on, with a mark at each fill that opens or ends a trade."""
    ledger, times = result.ledger, _times(axes, result)
    close = ledger.market.close[ledger.rows][start:, asset]
    axes.plot(*_thinned(times[start:], close), color=INK, linewidth=0.9)
    # The line is of closes, so a fill at an open belongs where the bar before it closes.
    at_open = ledger.market.has_open[ledger.rows][:, asset]
    for side, colour, arrow in ((1, LONG, "^"), (-1, SHORT, "v")):
        t = Trades(*(column[trades.side == side] for column in trades))
        entries = times[t.entry - at_open[t.entry]]
        exits = times[t.exit - (at_open[t.exit] & ~t.is_open)]
        for span in zip(entries, exits, strict=True):
            axes.axvspan(*span, color=colour, alpha=0.09, linewidth=0)
        ended = exits[~t.is_open], t.exit_price[~t.is_open]
        axes.plot(*ended, "o", color=INK, markerfacecolor="white", markersize=3.5)
        axes.plot(entries, t.entry_price, arrow, color=colour, markersize=6.5, zorder=3)
    _price_scale(axes, close)


def positions(axes: Any, result: Backtest, assets: list[int]) -> None:
    """The orders, averaged if there are very many. A portfolio's other assets are grey."""
    orders, times = result.ledger.orders[1:], _times(axes, result)
    starts = np.arange(0, len(orders), len(orders) // 200 if len(orders) > MOST_POSITIONS else 1)
    edges, sizes = np.append(times[starts], times[-1]), np.diff(starts, append=len(orders))
    if orders.shape[1] == 1:
        layers = [(orders[:, 0].clip(min=0), LONG), (orders[:, 0].clip(max=0), SHORT)]
    else:
        layers = [(orders[:, asset], colour) for asset, colour in zip(assets, ASSETS, strict=False)]
        layers.append((np.delete(orders, assets, axis=1).sum(axis=1), BASELINE))
    below = np.zeros(len(starts))
    for values, colour in layers:
        top = below + np.add.reduceat(values, starts) / sizes
        axes.stairs(top, edges, baseline=below, fill=True, color=colour, alpha=0.7, linewidth=0)
        below = top if orders.shape[1] > 1 else below
    axes.set_ylim(-1 if orders.shape[1] == 1 else 0, 1)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))


def shifts(axes: Any, result: Backtest) -> None:
    gains = result.luck.gains * result.settings.leverage
    shown = gains[1:].clip(*np.quantile(gains, (0.0005, 0.9995)))  # a few can lie far out
    counts, edges = np.histogram(shown.round(9), bins=min(80, len(gains) // 12 + 5))
    axes.stairs(counts, edges, fill=True, color=BASELINE, alpha=0.7)
    axes.axvline(gains[0], color=AGENT, linewidth=2.5)
    axes.margins(x=0.04)
    axes.set_yticks([])
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))


def _times(axes: Any, result: Backtest) -> np.ndarray:
    """Sets the axis up for the bars' times, as the file's own clock shows them."""
    locator = dates.AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return dates.date2num(result.ledger.times.tz_localize(None).to_numpy())


def _price_scale(axes: Any, values: np.ndarray, may_be_log: bool = True) -> None:
    if may_be_log and (ratio := values.max() / values.min()) > 10:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if ratio < 1e3 else (1,)))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    axes.yaxis.set_major_formatter(lambda x, _: f"{x:,.7g}" if x < 1e7 else f"{x:.3g}")


def _thinned(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keeps both ends, and the lowest and highest point in each column of the chart."""
    width = -(-len(values) // _COLUMNS)
    columns = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    extremes = np.arange(0, len(values), width) + [columns.argmin(1), columns.argmax(1)]  # noqa: RUF005
    kept: np.ndarray = np.union1d(extremes, [0, len(values) - 1])
    return times[kept], values[kept]
