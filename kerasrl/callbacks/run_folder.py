"""A run folder: config, checkpoint, best agent and logs, all of one run."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from kerasrl.callbacks.callback import Callback, Logs
from kerasrl.callbacks.checkpoint import Checkpoint
from kerasrl.callbacks.evaluation import KeepBest
from kerasrl.callbacks.logs import CSVLogger, TensorBoard
from kerasrl.checkpoint import file
from kerasrl.checkpoint.atomic import replacing
from kerasrl.errors import FileError
from kerasrl.settings.config import Config

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.checkpoint = path / "checkpoint.h5"
        self.best = path / "best.h5"
        self.metrics = path / "metrics.csv"
        self.demonstrations = path / "demonstrations.h5"

    def check_is_free(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise FileError(f"{self.path} is a file, but a run needs a folder.")
        for path in (self.checkpoint, self.best, self.metrics, self.config, self.demonstrations):
            if path.exists():
                advice = f" or go on with `kerasrl resume {self.path}`"
                raise FileError(
                    f"{self.path} already holds {path.name}, and a run is never written over. "
                    f"Choose another folder{advice if self.checkpoint.exists() else ''}."
                )

    def claim(self, agent: Agent) -> list[Callback]:
        """The callbacks that fill the folder, if it is free or holds this agent's own past."""
        if self.path.is_file():
            self.check_is_free()
        lock = _Lock(self.path)
        try:
            self._check_is_its_own(agent)
        except FileError:
            lock.close()
            raise
        # The checkpoint is written first, so that a folder with anything in it can be resumed.
        return [
            Checkpoint(self.checkpoint),
            _ConfigWriter(self),
            KeepBest(self.best),
            CSVLogger(self.metrics),
            TensorBoard(self.path),
            lock,
        ]

    def _check_is_its_own(self, agent: Agent) -> None:
        header = None
        if self.checkpoint.exists():
            header = file.header_of(self.checkpoint)
        if header is None or header["run_id"] != agent.run_id:
            self.check_is_free()
        elif header["save_id"] not in agent.lineage:
            raise FileError(
                f"{self.checkpoint} holds training or replay that this agent doesn't have. "
                "Load that one, or choose another folder."
            )


class _Lock(Callback):
    """Keeps other runs out of a folder. The system lets go of it if the process is killed."""

    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / ".lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise FileError(
                f"Another run is training in {folder}. Stop that one, or choose another folder."
            ) from None
        except OSError as error:
            raise FileError(f"Can't write in {folder}: {error.strerror}.") from None

    def close(self) -> None:
        self._lock.release()


class _ConfigWriter(Callback):
    """Keeps config.yaml such that `kerasrl train` on it repeats the run."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def on_train_begin(self, logs: Logs) -> None:
        demos = self.agent.demos
        if demos is not None and not self._folder.demonstrations.exists():
            demos.save(self._folder.demonstrations)
        self._write(self.agent.planned_steps)

    def on_train_end(self, logs: Logs) -> None:
        if self.agent.stop_training:
            self._write(self.agent.steps)

    def _write(self, steps: int) -> None:
        agent, recipe = self.agent, self.agent.recipe
        fields = type(agent.settings).model_fields
        changes = {name: fields[name].default for name in recipe.unstored if name in fields}
        if agent.demos is not None:
            changes["demos"] = self._folder.demonstrations.name
        env = None if recipe.unstored else recipe.env_id
        config = Config(env, steps, agent.settings.model_copy(update=changes))
        with replacing(self._folder.config) as partial:
            partial.write_text(config.to_yaml(), encoding="utf-8")
