"""A file of demonstrations that grows an episode at a time."""

import tempfile
from dataclasses import replace
from pathlib import Path

from kerasrl.collection.controls import actions_of
from kerasrl.collection.stepper import Stepper
from kerasrl.demonstrations.container import Demonstrations, read_own_format
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import DemonstrationsError, FileError


class GrowingFile:
    """Checks at once that the file can be added to, so that nobody plays in vain."""

    def __init__(self, path: Path, stepper: Stepper, player: str) -> None:
        self.path, self._target = path, path.resolve()  # a link stays a link
        self._stepper, self._player = stepper, player
        self.held = self._read()
        self._before: Demonstrations | None = None
        folder = next(parent for parent in self._target.parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise FileError(f"Can't write {path}: {error.strerror}.") from None

    def _read(self) -> Demonstrations | None:
        if not self._target.exists():
            return None
        stepper, refusal = self._stepper, "It is unchanged. Choose another file to record into."
        try:
            # Only our own format: adding to another would replace it.
            held = read_own_format(self.path)
        except FileError as error:
            raise FileError(f"{error} {refusal}") from None
        if held.env_id not in (None, stepper.name):
            raise DemonstrationsError(
                f"{self.path} holds episodes of {held.env_id}, not {stepper.name}. {refusal}"
            )
        if held.env_id and held.observation_space != stepper.layout.space:
            raise DemonstrationsError(
                f"{self.path} holds observations of {held.observation_space}, but {stepper.name} "
                f"now gives {stepper.layout.space}. Are the wrappers the same? {refusal}"
            )
        form = actions_of(stepper.action_space)
        matched(replace(held, source=str(self.path)), stepper.layout, form, stepper.name)
        return held

    def add(self, episode: Episodes) -> None:
        """Reads the file again first, so what another recording has added is kept."""
        stepper, before = self._stepper, self._read()
        new = Demonstrations(
            episode, stepper.layout.space, stepper.action_space, stepper.name, self._player
        )
        joined = new if before is None else before + new
        joined.save(self._target)
        self.held, self._before, self._stamp = joined, before, self._stamp_now()

    def undo(self) -> None:
        """Puts back what was there before the last `add`, including who had played."""
        if self._stamp_now() != self._stamp:
            raise FileError(f"{self.path} was changed by something else, so it is left as it is.")
        if self._before is None:
            self._target.unlink()
        else:
            self._before.save(self._target)
        self.held = self._before

    def _stamp_now(self) -> tuple[int, ...]:
        if not self._target.exists():
            return ()
        status = self._target.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
