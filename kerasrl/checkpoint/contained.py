"""Refuses whatever in an HDF5 file would reach outside it."""

from pathlib import Path

import h5py

from kerasrl.errors import FileError


def member_names(file: h5py.File, path: Path) -> list[str]:
    """The full name of every group and dataset. No link is followed."""
    kinds: dict[bytes, int] = {}
    file.id.links.visit(lambda name, link: kinds.__setitem__(name, link.type), info=True)
    for name, kind in kinds.items():
        if kind != h5py.h5l.TYPE_HARD:
            raise FileError(f"{path} is refused: {name.decode()} is an HDF5 link.")
    return [name.decode() for name in kinds]


def check_is_inside(data: h5py.h5d.DatasetID, name: str, path: Path) -> None:
    creation = data.get_create_plist()
    if creation.get_external_count() or creation.get_layout() == h5py.h5d.VIRTUAL:
        raise FileError(f"{path} is refused: {name} is stored outside the file.")
