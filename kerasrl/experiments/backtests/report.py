"""A backtest as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import numpy as np

from kerasrl.checkpoint.atomic import replacing
from kerasrl.envs.markets.trades import Trades, trades_of
from kerasrl.errors import FileError
from kerasrl.experiments.backtests import charts, figures

if TYPE_CHECKING:
    from kerasrl.experiments.backtests.result import Backtest

_MARK = b'<meta name="generator" content="kerasrl backtest">'
_MOST_LISTED = 1_000


def destination(path: Path) -> Path:
    """`path`, unless something other than an earlier report is there."""
    path = path.expanduser()
    if path.is_dir():
        raise FileError(f"{path} is a folder. Name a file for the report.")
    if path.exists() and not (path.is_file() and _is_report(path)):
        raise FileError(
            f"{path} isn't a backtest report, so it is never written over. "
            "Choose another name with --out or out=."
        )
    return path


def _is_report(path: Path) -> bool:
    with path.open("rb") as page:
        return _MARK in page.read(200)


def write(result: Backtest, path: Path) -> None:
    page = Template(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    trades, s = trades_of(result.ledger), result.settings
    terms = (
        f"commission {100 * s.commission:g}%, spread {s.spread}, swap {s.swap}, "
        f"leverage {s.leverage:g}, capital {s.capital:,.0f}"
    )
    names = result.assets
    text = page.substitute(
        title=escape(", ".join(names) if len(names) <= 6 else f"{len(names)} assets"),
        period=escape(figures.period(result)),
        agent=escape(f"{result.agent}; {terms}"),
        tone="edge" if result.has_edge else "plain" if result.is_unseen else "seen",
        verdict=escape(result.verdict),
        tiles=_tiles(result),
        charts="".join(_charts(result, trades)),
        figures=_figures(result),
        trades=_trade_list(result),
    )
    with replacing(destination(path)) as partial:
        partial.write_text(text, encoding="utf-8")


def _tiles(result: Backtest) -> str:
    return "".join(
        f"<div><span>{figures.label(name)}</span>"
        f"<b>{figures.shown(name, result.statistics[name])}</b>"
        f"<span>{figures.baseline_name(result)}: {figures.shown(name, value)}</span></div>"
        for name, value in result.baseline.items()
    )


def _charts(result: Backtest, trades: Trades) -> Iterable[str]:
    both = [(charts.AGENT, "━", "Agent"), (charts.BASELINE, "━", figures.baseline_name(result))]
    yield _chart("Equity", both, charts.svg(charts.equity, 3.2, result))
    yield _chart("Drawdown", both, charts.svg(charts.drawdowns, 1.8, result))

    held = np.abs(result.ledger.orders).sum(axis=0)
    assets = sorted(np.argsort(-held, kind="stable")[: len(charts.ASSETS)].tolist())
    keys = [(charts.LONG, "■", "Long"), (charts.SHORT, "■", "Short")]
    if len(held) > 1:
        keys = [(c, "■", result.assets[a]) for a, c in zip(assets, charts.ASSETS, strict=False)]
        keys += [(charts.BASELINE, "■", "Others")] * (len(held) > len(assets))
    title = "Weights" if len(held) > 1 else "Position"
    if len(result.ledger.orders) - 1 > charts.MOST_POSITIONS:
        title += ", averaged over nearby bars"
    if result.trades:
        yield _chart(title, keys, charts.svg(charts.positions, 1.8, result, assets))

    marks = [(charts.LONG, "▲", "Long"), (charts.SHORT, "▼", "Short"), (charts.INK, "○", "Exit")]
    for asset in assets:
        (own,) = (trades.asset == asset).nonzero()
        latest = Trades(*(column[own[-charts.MOST_MARKED :]] for column in trades))
        title, start = f"Price of {result.assets[asset]}" if len(held) > 1 else "Price", 0
        if len(own) > charts.MOST_MARKED:
            title += f", with the last {charts.MOST_MARKED} of {len(own):,} trades"
            start = latest.entry[0] - 1
        yield _chart(title, marks, charts.svg(charts.prices, 2.8, result, asset, latest, start))

    if len(result.luck.gains):
        shifted = f"The same positions, shifted in time in {len(result.luck.gains) - 1:,} ways"
        keys = [(charts.AGENT, "┃", "Agent"), (charts.BASELINE, "■", shifted)]
        yield _chart(
            "Luck: summed returns before costs", keys, charts.svg(charts.shifts, 2, result)
        )


def _chart(title: str, keys: Sequence[tuple[str, str, str]], svg: str) -> str:
    legend = "".join(
        f'<span><i style="color:{colour}">{sign}</i> {escape(name)}</span>'
        for colour, sign, name in keys
    )
    return f"<section><header><h2>{escape(title)}</h2><p>{legend}</p></header>{svg}</section>"


def _figures(result: Backtest) -> str:
    in_tiles = result.baseline
    return "".join(
        f"<div><dt>{figures.label(name)}</dt><dd>{figures.shown(name, value)}</dd></div>"
        for name, value in result.statistics.items()
        if name not in in_tiles
    )


def _trade_list(result: Backtest) -> str:
    if not result.trades:
        return "<p>There were none.</p>"
    form, rows = figures.time_format(result.ledger.times), []
    for t in result.trade_list.tail(_MOST_LISTED).itertuples():
        cells = (
            f"{t.Index + 1:,}",
            t.asset,
            t.side,
            t.entry.strftime(form),
            f"{t.entry_price:,.6g}" if t.entry_price < 1e4 else f"{t.entry_price:,.2f}",
            "still open" if t.is_open else t.exit.strftime(form),
            f"{t.exit_price:,.6g}" if t.exit_price < 1e4 else f"{t.exit_price:,.2f}",
            figures.shown("costs", t.costs),
            figures.shown("profit", t.profit),
        )
        row = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        rows.append(f'<tr class="{"won" if t.profit > 0 else "lost"}">{row}</tr>')
    titles = ("No.", "Asset", "Side", "Entry", "Price", "Exit", "Price", "Costs", "Profit")
    head = "".join(f"<th>{title}</th>" for title in titles)
    note = ""
    if result.trades > _MOST_LISTED:
        note = (
            f"<p>The last {_MOST_LISTED:,} of {result.trades:,}. In Python, "
            "<code>kerasrl.backtest(...).trade_list</code> has them all.</p>"
        )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    return f'{note}<div class="scroll">{table}</div>'
