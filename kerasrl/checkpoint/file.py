"""The `kerasrl/` group of an HDF5 file: a versioned, checksummed tree. See docs/checkpoints.md."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from kerasrl.checkpoint.atomic import replacing
from kerasrl.checkpoint.blocks import blocks
from kerasrl.checkpoint.contained import check_storage, member_names
from kerasrl.checkpoint.damage import reading
from kerasrl.checkpoint.new_hdf5 import new_hdf5
from kerasrl.checkpoint.tree import ARRAY_KINDS, Keys, Tree, join, split
from kerasrl.errors import FileError

FORMAT_VERSION = 3
CHECKPOINT, DEMONSTRATIONS = "checkpoint", "demonstrations"
_MANIFEST = "kerasrl/manifest"
_ARRAYS = "kerasrl/arrays"


def checkpoint_name(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix not in (".h5", ".hdf5"):
        raise FileError(f"A checkpoint's name must end in .h5 for Keras to open it, unlike {path}.")
    return Path(path).expanduser()


def demonstrations_name(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in ("", ".h5", ".hdf5"):
        raise FileError(f"Demonstrations are saved as HDF5, so {path} should end in .h5.")
    return Path(path).expanduser()


def write(
    path: Path, kind: str, parts: dict[str, Tree], first: Callable[[h5py.File], None] | None = None
) -> None:
    """Stores `parts` atomically. `first` may write the start of the file, as Keras does."""
    if (held := kind_of(path)) not in (None, kind):
        raise FileError(f"{path} is a {held} file, and a {kind} file never replaces one.")
    arrays: list[np.ndarray] = []
    try:
        plain = {name: split(part, arrays) for name, part in parts.items()}
    except TypeError as error:
        raise FileError(f"Can't write {path}: {error}.") from None
    with replacing(path) as partial, new_hdf5(partial) as file:
        if first:
            first(file)
        sums = {k: _checksum(np.asarray(data[()])) for k, data in _datasets(file, path).items()}
        for index, array in enumerate(arrays):
            file[f"{_ARRAYS}/{index}"] = array
            sums[f"{_ARRAYS}/{index}"] = _checksum(array)
        manifest = {"version": FORMAT_VERSION, "kind": kind, "checksums": sums, "parts": plain}
        text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
        file[_MANIFEST] = text
        file[_MANIFEST].attrs["checksum"] = _checksum(text)


def read(path: Path, kind: str, only: Iterable[str] | None = None) -> dict[str, Tree]:
    """The stored parts, or `only` some of them. Everything that is read is checked."""
    with opened(path, kind, only) as parts:
        return parts


def header_of(checkpoint: Path) -> Tree:
    return read(checkpoint, CHECKPOINT, only=["header"])["header"]


@contextmanager
def opened(
    path: Path, kind: str, only: Iterable[str] | None = None, left_on_disk: Keys | None = None
) -> Iterator[dict[str, Tree]]:
    """As `read`. Arrays under the keys `left_on_disk` are checked, but read only when sliced."""
    with ExitStack() as stack:
        with reading(path, f"is damaged, or isn't a kerasrl {kind} file"):
            if not path.is_file():
                raise FileError(f"There is no file {path}.")
            file = stack.enter_context(h5py.File(path, "r"))
            datasets = _datasets(file, path)
            if (size := sum(data.nbytes for data in datasets.values())) > file.id.get_filesize():
                raise ValueError(f"it declares {size:,} bytes of arrays, more than it has")
            manifest = _manifest(datasets, path, kind)
            sums = manifest["checksums"]

            def array(index: int, keys: Keys) -> Any:
                name = f"{_ARRAYS}/{index}"
                # Each is named once, or a small file could have one read a million times.
                return _verified(datasets.pop(name), sums[name], keys[:-1] != left_on_disk)

            if only is None:
                for name in sums:
                    if not name.startswith(_ARRAYS):
                        _verified(datasets[name], sums[name])
            stored = manifest["parts"]
            parts = {name: join(stored[name], array, (name,)) for name in only or stored}
        yield parts


def kind_of(path: Path) -> str | None:
    """By its groups alone, with nothing checked. None unless it opens as HDF5."""
    try:
        with h5py.File(path, "r") as file:
            is_ours, has_model = map(file.id.links.exists, (b"kerasrl", b"model_weights"))
    except OSError, RuntimeError:
        return None
    return "foreign HDF5" if not is_ours else CHECKPOINT if has_model else DEMONSTRATIONS


def _datasets(file: h5py.File, path: Path) -> dict[str, h5py.Dataset]:
    """Every dataset by name. Refuses whatever would reach outside the file."""
    names = member_names(file, path)
    datasets = {name: item for name in names if isinstance(item := file[name], h5py.Dataset)}
    for name, data in datasets.items():
        check_storage(data.id, name, path)
    return datasets


def _manifest(datasets: dict[str, h5py.Dataset], path: Path, kind: str) -> dict[str, Any]:
    if _MANIFEST not in datasets:
        raise FileError(f"{path} is an HDF5 file, but not a kerasrl {kind} file.")
    stored = datasets[_MANIFEST]
    manifest = json.loads(_verified(stored, int(stored.attrs["checksum"])).tobytes())
    if manifest["version"] > FORMAT_VERSION:
        raise FileError(
            f"{path} has format version {manifest['version']}, and this kerasrl reads up to "
            f"version {FORMAT_VERSION}. Upgrade kerasrl to open it."
        )
    if manifest["kind"] != kind:
        raise FileError(f"{path} is a {manifest['kind']} file, not a {kind} file.")
    return manifest


def _verified(data: h5py.Dataset, checksum: int, in_memory: bool = True) -> Any:
    if data.dtype.kind not in ARRAY_KINDS:
        raise ValueError(f"{data.name} isn't an array of numbers")
    array = np.asarray(data[()]) if in_memory else data
    if _checksum(array) != checksum:
        raise ValueError(f"{data.name} fails its checksum")
    return array


def _checksum(array: Any) -> int:
    """Covers type and shape too, since HDF5 keeps them apart from the bytes."""
    checksum = zlib.crc32(f"{array.dtype.str}{array.shape}".encode())
    for rows in blocks(array):
        checksum = zlib.crc32(np.ascontiguousarray(array[rows]).data, checksum)
    return checksum
