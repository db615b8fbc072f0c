"""Refuses whatever in an HDF5 file would reach outside it, or make HDF5 itself run away."""

import math
from pathlib import Path

import h5py

from kerasrl.errors import FileError

_DEEPEST_GROUP, _LARGEST_SPARE_CHUNK, _MOST_UNWRITTEN_CHUNKS = 100, 100_000_000, 10_000


def member_names(file: h5py.File, path: Path) -> list[str]:
    """The full name of every group and dataset. No link is followed."""
    names: list[bytes] = []

    def problem_with(name: bytes, link: h5py.h5l.LinkInfo) -> str | None:
        names.append(name)
        if link.type != h5py.h5l.TYPE_HARD:
            return f"{name.decode(errors='replace')} is an HDF5 link"
        if name.count(b"/") > _DEEPEST_GROUP:  # HDF5 recurses, and would overflow its stack
            return f"its groups are nested over {_DEEPEST_GROUP} deep"
        return None

    # The visit stops at the first problem. In any other order HDF5 1.14 sorts a group's links
    # first, and crashes if one of them is damaged.
    if problem := file.id.links.visit(problem_with, info=True, order=h5py.h5.ITER_NATIVE):
        raise FileError(f"{path} is refused: {problem}.")
    return [name.decode() for name in names]


def check_storage(data: h5py.h5d.DatasetID, name: str, path: Path) -> None:
    creation = data.get_create_plist()
    layout = creation.get_layout()
    if creation.get_external_count() or layout == h5py.h5d.VIRTUAL:
        raise FileError(f"{path} is refused: {name} is stored outside the file.")
    if layout != h5py.h5d.CHUNKED:
        return
    # HDF5 unpacks a chunk whole, and sets aside kilobytes for each one, written or not.
    chunk, shape = creation.get_chunk(), data.shape
    if (math.prod(chunk) - math.prod(shape)) * data.dtype.itemsize > _LARGEST_SPARE_CHUNK:
        raise FileError(f"{path} is refused: {name} declares chunks far larger than itself.")
    chunks = math.prod(-(-size // part) for size, part in zip(shape, chunk, strict=True))
    if chunks > _MOST_UNWRITTEN_CHUNKS and chunks - data.get_num_chunks() > _MOST_UNWRITTEN_CHUNKS:
        raise FileError(
            f"{path} is refused: with {name} it declares {chunks:,} chunks, but stores only "
            f"{data.get_num_chunks():,}."
        )
