"""Files that are never half-written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kerasrl.errors import FileError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file and the cause of a write that fails."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise FileError(f"Can't write {path}: {reason}. What it held is still there.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name beside `path` to write to. On success, syncs it and renames it to `path`."""
    # The name is fixed, so killed runs leave no pile.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
