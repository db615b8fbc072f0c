"""A live bar in a terminal or a notebook, and plain lines anywhere else."""

import math
import shutil
import sys

from kerasrl.callbacks.callback import Callback, Logs

_SECONDS_BETWEEN_FRAMES, _SECONDS_BETWEEN_LINES = 0.1, 5.0
_NOTEBOOK_COLUMNS, _WIDEST_BAR = 110, 24


class Progress(Callback):
    def on_train_begin(self, logs: Logs) -> None:
        # A notebook's output is no terminal, but it honours a carriage return.
        self._is_notebook = "ipykernel" in sys.modules
        self._is_live = self._is_notebook or sys.stdout.isatty()
        self._evaluation: float | None = None
        self._drawn = ""
        self._begin_stage()

    def _begin_stage(self) -> None:
        self._is_pretraining = self.agent.pretrain_updates_left > 0
        self._start = (self._counts()[0], self.agent.seconds)
        self._due = self.agent.seconds
        self._shown: int | None = None

    def _counts(self) -> tuple[int, int]:
        agent = self.agent
        if self._is_pretraining:
            return agent.updates, agent.updates + agent.pretrain_updates_left
        return agent.steps, agent.planned_steps

    def on_log(self, steps: int, logs: Logs) -> None:
        self._evaluation = logs.get("eval_return", self._evaluation)

    def on_tick(self) -> None:
        if self._is_pretraining and not self.agent.pretrain_updates_left:
            self._show()
            self.close()
            self._begin_stage()
        elif self.agent.seconds >= self._due:
            is_first_line = not self._is_live and self._shown is None
            if is_first_line:
                self._shown = -1  # nothing has been measured yet
            else:
                self._show()
            pause = _SECONDS_BETWEEN_FRAMES if self._is_live else _SECONDS_BETWEEN_LINES
            self._due = self.agent.seconds + pause

    def on_train_end(self, logs: Logs) -> None:
        if self._shown is not None:
            self._show()

    def close(self) -> None:
        if getattr(self, "_drawn", ""):
            print(flush=True)
            self._drawn = ""

    def _show(self) -> None:
        done, total = self._counts()
        if done == self._shown:
            return
        self._shown = done
        stage = "Pre-training" if self._is_pretraining else "Training"
        details = self._details(done, total)
        if not self._is_live:
            print(f"{stage} {details}", flush=True)
            return
        columns = _NOTEBOOK_COLUMNS if self._is_notebook else shutil.get_terminal_size().columns - 1
        # The bar's room is what the longest details leave, so that it keeps its width.
        width = max(0, min(_WIDEST_BAR, columns - 72))
        filled = width * done // total
        line = f"{stage} {'━' * filled}{'·' * (width - filled)} {details}"[:columns]
        print("\r" + line.ljust(min(len(self._drawn), columns)), end="", flush=True)
        self._drawn = line

    def _details(self, done: int, total: int) -> str:
        elapsed = max(self.agent.seconds - self._start[1], 1e-9)
        rate = (done - self._start[0]) / elapsed
        parts = [f"{done:,}/{total:,}"]
        if not math.isnan(mean_return := self.agent.metrics()["mean_return"]):
            parts.append(f"return {mean_return:.4g}")
        if self._evaluation is not None:
            parts.append(f"eval {self._evaluation:.4g}")
        parts.append(f"{rate:,.0f} {'updates' if self._is_pretraining else 'steps'}/s")
        if done >= total:
            parts.append(f"took {_clock(elapsed)}")
        elif rate:
            parts.append(f"{_clock((total - done) / rate)} left")
        return "  ".join(parts)


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
