"""Files that are never half-written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kerasrl.errors import FileError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name beside `path` to write to. On success, syncs it and renames it to `path`."""
    # Keras picks its format by this ending. The name is fixed, so killed runs leave no pile.
    partial = path.with_name(f".{path.name}.partial.h5")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise FileError(f"Can't write {path}: {reason}. What was there is unchanged.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
