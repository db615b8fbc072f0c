"""The named arrays of an HDF5 or .npz file. Nothing is unpickled, or read from another file."""

import math
import re
import zipfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import psutil

from kerasrl.checkpoint.contained import check_storage, member_names
from kerasrl.checkpoint.tree import ARRAY_KINDS
from kerasrl.demonstrations.episodes import check_is_finite, checked_flags
from kerasrl.errors import DemonstrationsError, FileError

# Game screens shrink by up to a few hundred times, and an array of one value by a thousand.
_MOST_COMPRESSION, _ALWAYS_ALLOWED_BYTES = 500, 100_000_000
_COPIES_WHILE_LOADING = 3

CONVERSION = """If you trust the file, convert it yourself:

    import pickle, kerasrl
    data = pickle.load(open("FILE", "rb"))  # for an .npz: numpy.load("FILE", allow_pickle=True)
    kerasrl.Demonstrations.from_arrays(
        data["observations"], data["actions"], data["rewards"], data["terminated"]
    ).save("demonstrations.h5")"""


class Arrays(ABC):
    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self.path, self.names = path, set(names)
        self.members: dict[str, list[str]] = defaultdict(list)  # by group; the root is ""
        for name in sorted(self.names):
            group, _, member = name.rpartition("/")
            self.members[group].append(member)
        self._bytes, self._file_bytes = 0, path.stat().st_size
        self._memory = psutil.virtual_memory().total

    @abstractmethod
    def raw(self, name: str) -> np.ndarray: ...

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.names), None)

    def numbered(self, group: str, prefix: str) -> list[str]:
        """The group's members named `prefix` and a number, by that number."""
        found = [m for m in self.members.get(group, ()) if re.fullmatch(rf"{prefix}\d+", m)]
        found.sort(key=lambda member: int(member.removeprefix(prefix)))
        return [f"{group}/{member}".lstrip("/") for member in found]

    def read(self, name: str, allow_nan: bool = False) -> np.ndarray:
        if name not in self.names:
            raise DemonstrationsError(f"{name} is missing.")
        array = self.raw(name)
        if array.dtype.kind not in ARRAY_KINDS:
            raise DemonstrationsError(f"{name} holds text or records, not numbers.")
        if not allow_nan:
            check_is_finite(array, name)
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def steps(self, name: str) -> np.ndarray:
        """The array that decides how many steps there are."""
        array = self.read(name)
        if not array.ndim or not len(array):
            raise DemonstrationsError(f"{name} has no rows.")
        return array

    def tree(self, name: str) -> Any:
        """An array, or a group as a dictionary."""
        if name not in self.members:
            return self.read(name)
        return {member: self.tree(f"{name}/{member}") for member in self.members[name]}

    def optional(self, name: str | None) -> Any:
        return self.tree(name) if name in self.names else None

    def flags(self, name: str, steps: int) -> np.ndarray:
        return checked_flags(self.read(name), name, steps)

    def reserve(self, name: str, shape: tuple[int, ...], itemsize: int, stored: int) -> None:
        """Call before making such an array from `stored` bytes of the file."""
        # Rows of no width cost nothing here, but each is a step with a reward and flags.
        size = math.prod(max(1, n) for n in (*shape, itemsize))
        self._bytes += size
        self._check_ratio(name, size, stored)
        self._check_ratio(name, self._bytes, self._file_bytes)
        if _COPIES_WHILE_LOADING * self._bytes > self._memory:
            raise FileError(
                f"{self.path} is too large: loading {name} needs over "
                f"{_COPIES_WHILE_LOADING * self._bytes / 1e9:,.1f} GB, and this machine has "
                f"{self._memory / 1e9:,.1f} GB of memory."
            )

    def _check_ratio(self, name: str, declared: int, held: int) -> None:
        if declared > _ALWAYS_ALLOWED_BYTES + _MOST_COMPRESSION * held:
            raise FileError(
                f"{self.path} is refused: with {name} it declares {declared:,} bytes of arrays, "
                f"but stores only {held:,}."
            )


class HDF5Arrays(Arrays):
    """Uses h5py's low-level calls, since a file may have a few small arrays for each episode."""

    def __init__(self, path: Path, file: h5py.File) -> None:
        super().__init__(path, member_names(file, path))
        self.file, self._id = file, file.id

    def raw(self, name: str) -> np.ndarray:
        data = h5py.h5d.open(self._id, name.encode())
        check_storage(data, name, self.path)
        shape, dtype = data.shape, data.dtype
        self.reserve(name, shape, dtype.itemsize, data.get_storage_size())
        if h5py.check_vlen_dtype(dtype) == np.uint8:  # Minari's JPEGs
            return np.asarray(h5py.Dataset(data)[()])
        if dtype.kind not in ARRAY_KINDS:
            return np.empty(0, dtype)  # refused by `read`, so never fetched
        array = np.empty(shape, dtype)
        data.read(h5py.h5s.ALL, h5py.h5s.ALL, array)
        return array


class NpzArrays(Arrays):
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        if len({x.header_offset for x in archive.filelist}) < len(archive.filelist):
            raise FileError(f"{path} is damaged: two of its entries overlap.")
        super().__init__(path, (n[:-4] for n in archive.namelist() if n.endswith(".npy")))
        self._archive = archive

    def raw(self, name: str) -> np.ndarray:
        npy, entry = np.lib.format, self._archive.getinfo(f"{name}.npy")
        # zipfile unpacks the other kinds with no bound on their size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileError(
                f"{self.path} is refused: {name} isn't compressed as NumPy does it. Save it again "
                "with numpy.savez_compressed."
            )
        stored = min(entry.compress_size, self._file_bytes)
        self._check_ratio(name, entry.file_size, stored)  # its header may be that long
        with self._archive.open(entry) as stream:
            is_old = npy.read_magic(stream) == (1, 0)
            header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
            shape, _, dtype = header(stream)
            if dtype.hasobject:
                raise pickle_refusal(self.path, f"its {name} is a pickle")
            self.reserve(name, shape, dtype.itemsize, stored)
            stream.seek(0)
            return npy.read_array(stream, allow_pickle=False)


def pickle_refusal(path: Path, cause: str) -> FileError:
    conversion = CONVERSION.replace('"FILE"', repr(str(path)))
    return FileError(f"{path} is refused: {cause}, and opening one can run any code. {conversion}")
