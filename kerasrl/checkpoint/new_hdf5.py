"""A new HDF5 file that fails cleanly when the disk is full.

HDF5 doesn't recover from a failed write: the file can't be closed, and the process may crash. So
it is never told of one, and the error is raised when it has let go of the file.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py


class _Disk(io.FileIO):
    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._noting_failure():
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: Any = None) -> int:
        with self._noting_failure():
            super().truncate(size)
        return size

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error


@contextmanager
def new_hdf5(path: Path, **options: Any) -> Iterator[h5py.File]:
    """In the layout of HDF5 1.8, which is compact and has checksums on its own structure."""
    with _Disk(path, "w+") as disk:
        try:
            with h5py.File(disk, "w", libver=("v108", "v108"), **options) as file:
                yield file
        finally:
            if disk.failure:
                raise disk.failure
