"""Saving as training goes."""

import os
import time

from kerasrl.callbacks.callback import Callback, Logs
from kerasrl.checkpoint.file import checkpoint_name

_DEFAULT_SECONDS = 30.0
_LARGEST_SHARE_OF_RUN = 0.04


class Checkpoint(Callback):
    """Saves the whole agent every `checkpoint_seconds`, and when training ends or is stopped."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = checkpoint_name(path)

    def on_train_begin(self, logs: Logs) -> None:
        self._schedule(cost=0.0)
        if not self.path.exists():
            self._save()

    def on_tick(self) -> None:
        if self.agent.seconds >= self._due:
            self._save()

    def on_train_end(self, logs: Logs) -> None:
        self._save()

    def _save(self) -> None:
        start = time.perf_counter()
        self.agent.save(self.path)
        self._schedule(cost=time.perf_counter() - start)

    def _schedule(self, cost: float) -> None:
        wait = self.agent.settings.checkpoint_seconds
        if wait is None:
            wait = max(_DEFAULT_SECONDS, cost / _LARGEST_SHARE_OF_RUN)
        self._due = self.agent.seconds + cost + wait
