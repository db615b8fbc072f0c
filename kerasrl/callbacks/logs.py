"""Rows of metrics, kept in memory, in a CSV file and as TensorBoard events.

A resumed run goes over the steps after its checkpoint again, so each log first drops those.
"""

import csv
import math
import os
import time
from numbers import Real
from pathlib import Path
from typing import Any

from kerasrl.callbacks.callback import Callback, Logs
from kerasrl.checkpoint.atomic import replacing, writing
from kerasrl.errors import FileError


class History(Callback):
    def __init__(self) -> None:
        self._rows: list[Logs] = []

    def on_log(self, steps: int, logs: Logs) -> None:
        self._rows.append(logs)

    def columns(self) -> dict[str, list[float]]:
        names = dict.fromkeys(name for row in self._rows for name in row)
        return {name: [row.get(name, math.nan) for row in self._rows] for name in names}


class CSVLogger(Callback):
    """Writes each row as it comes. A cell is empty where there was no value."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def on_train_begin(self, logs: Logs) -> None:
        self._columns: list[str] = []
        if self.path.exists():
            now = (self.agent.steps, self.agent.updates)
            try:
                kept = [r for r in self._read() if (int(r["steps"]), int(r["updates"])) <= now]
            except KeyError, TypeError, ValueError, csv.Error:
                raise FileError(
                    f"{self.path} isn't a table of metrics as kerasrl writes them. "
                    "Move it away, and a new one is started."
                ) from None
            self._rewrite(kept)

    def on_log(self, steps: int, logs: Logs) -> None:
        if new := [name for name in logs if name not in self._columns]:
            rows = self._read() if self._columns else []
            self._columns += new
            self._rewrite(rows)
        with writing(self.path), self.path.open("a", newline="", encoding="utf-8") as table:
            cells = {k: v for k, v in logs.items() if not (isinstance(v, Real) and math.isnan(v))}
            csv.DictWriter(table, self._columns).writerow(cells)

    def _read(self) -> list[dict[str, Any]]:
        lines = self.path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        # A kill can leave the last row unfinished.
        reader = csv.DictReader(line for line in lines if line.endswith("\n"))
        self._columns = list(reader.fieldnames or ())
        return list(reader)

    def _rewrite(self, rows: list[dict[str, Any]]) -> None:
        with (
            replacing(self.path) as partial,
            partial.open("w", newline="", encoding="utf-8") as table,
        ):
            writer = csv.DictWriter(table, self._columns)
            if self._columns:
                writer.writeheader()
            writer.writerows(rows)


class TensorBoard(Callback):
    """Writes each number of each row as a scalar, by environment steps."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()

    def on_train_begin(self, logs: Logs) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._path = self.folder / f"events.out.tfevents.{time.time():.6f}.kerasrl"
        # TensorBoard discards earlier events from the step of a session's start on.
        first_new_step = 0 if self.agent.pretrain_updates_left else self.agent.steps + 1
        self._write(file_version="brain.Event:2")
        self._write(step=first_new_step, session_log={"status": "START"})

    def on_log(self, steps: int, logs: Logs) -> None:
        values = [
            {"tag": name, "simple_value": float(value)}
            for name, value in logs.items()
            if name != "steps" and isinstance(value, Real) and math.isfinite(value)
        ]
        self._write(step=steps, summary={"value": values})

    def _write(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with writing(self._path), self._path.open("ab") as events:
            RecordWriter(events).write(Event(wall_time=time.time(), **fields).SerializeToString())
