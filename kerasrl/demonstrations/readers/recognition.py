"""Tells a file's format from its contents, and hands it to that format's reader."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from kerasrl.checkpoint import damage
from kerasrl.demonstrations.readers import (
    d3rlpy,
    d4rl,
    imitation,
    minari,
    robomimic,
    stable_baselines,
)
from kerasrl.demonstrations.readers.arrays import Arrays, HDF5Arrays, NpzArrays, pickle_refusal
from kerasrl.demonstrations.readers.reading import Reading, UnknownFormatError
from kerasrl.errors import DemonstrationsError, FileError, KerasRLError, SettingsError
from kerasrl.tables.text import SPREADSHEET, other_kind

# The last takes any file with observations and actions.
_READERS = (minari, robomimic, d3rlpy, imitation, stable_baselines, d4rl)
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p\d+\n|[\]}]q\x00|c[\w.]+\n\w+\n(p\d+\n|q\x00)")
_OTHER_FILES = {rb"\x93NUMPY": "holds a single array. Pass yours to Demonstrations.from_arrays"}


def read(
    path: Path, columns: Mapping[str, Any] | None, actions: Mapping[Any, Any] | None
) -> Reading | None:
    """None for a file in kerasrl's own format."""
    with _naming(path), damage.reading(path):
        with path.open("rb") as stream:
            head = stream.read(4_096)
        is_zip = head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if not is_zip and not h5py.is_hdf5(path):
            _refuse_other_files(path, head)
            from kerasrl.demonstrations.readers import csv_log  # pandas is slow to import

            return csv_log.read(path, columns or {}, actions or {})
        if is_zip:
            with zipfile.ZipFile(path) as archive:
                if any(name.endswith(".pkl") for name in archive.namelist()):
                    raise pickle_refusal(path, "it holds a pickle, as PyTorch's files do")
                if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                    raise FileError(f"{path} {SPREADSHEET}.")
                return _read_arrays(NpzArrays(path, archive))
        with h5py.File(path, "r", rdcc_nbytes=0) as file:  # each chunk is read only once
            arrays = HDF5Arrays(path, file)
            return None if "kerasrl" in arrays.names else _read_arrays(arrays)


def _refuse_other_files(path: Path, head: bytes) -> None:
    if _PICKLE.match(head):
        raise pickle_refusal(path, "it is a pickle")
    if problem := other_kind(head, _OTHER_FILES):
        raise FileError(f"{path} {problem}.")
    if path.suffix.lower() in (".h5", ".hdf5", ".npz") and b"\0" in head:
        raise FileError(f"{path} is damaged: it doesn't begin as an HDF5 or .npz file does.")


def _read_arrays(arrays: Arrays) -> Reading:
    for reader in _READERS:
        if reader.recognises(arrays):
            return reader.read(arrays)
    names = arrays.members.get("", [])
    held = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    raise UnknownFormatError(
        f"{arrays.path} isn't in a known format of demonstrations: it holds {held or 'no arrays'}. "
        "Name the arrays observations, actions, rewards, terminals and timeouts, or pass them to "
        "Demonstrations.from_arrays."
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError, SettingsError:
        raise
    except KerasRLError as error:
        raise DemonstrationsError(f"{path}: {error}") from None
