"""The `kerasrl` command. Each subcommand imports what it needs late, so that help is quick."""

import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

import typer
from threadpoolctl import threadpool_limits

from kerasrl.cli import (
    backtest,
    config,
    evaluate,
    export,
    inspection,
    listing,
    node,
    plot,
    record,
    resume,
    signals,
    sweep,
    train,
    watch,
)
from kerasrl.errors import KerasRLError

app = typer.Typer(
    help="Fast reinforcement learning from demonstrations, for Keras 3.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(train.train)
app.command()(resume.resume)
app.command()(evaluate.evaluate)
app.command()(record.record)
app.command("inspect")(inspection.inspect)
app.command()(watch.watch)
app.command()(plot.plot)
app.command()(export.export)
app.command()(backtest.backtest)
app.command()(signals.signal)
app.command()(sweep.sweep)
app.command()(node.node)
app.command("list")(listing.list_shipped)
app.command()(config.config)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def _terminate(number: int, _: Any) -> NoReturn:
    raise SystemExit(128 + number)


def main() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Products of small matrices lose more to waking threads than they gain.
    threads = os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    # NumPy's count changes the weights too, so one number decides both.
    numpy_threads = int(threads) if threads.isdecimal() else 0
    sys.path.append(str(Path.cwd()))  # for `module:Id`
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGTERM, _terminate)
    try:
        with threadpool_limits(numpy_threads or None, "blas"):
            app(prog_name="kerasrl")
    except (KerasRLError, OSError) as error:
        sys.exit(f"Error: {error}")
