"""From what a user names to the files that it stands for."""

import os
from pathlib import Path

from kerasrl.demonstrations.readers import minari
from kerasrl.errors import FileError, did_you_mean
from kerasrl.settings import shipped

_SUFFIXES = (".h5", ".hdf5", ".npz", ".csv", ".tsv")
_OF_A_RUN = ("checkpoint.h5", "best.h5", "metrics.csv")


def candidates(source: str | os.PathLike[str]) -> list[Path]:
    """The file, or a folder's files that may hold demonstrations."""
    path = Path(source).expanduser()
    if path.is_file():
        return [path.with_name(minari.DATA) if path.name == minari.METADATA else path]
    if data := minari.data_file(path):
        return [data]
    inside = sorted(p for p in path.glob("[!.]*") if p.suffix.lower() in _SUFFIXES and p.is_file())
    return [p for p in inside if p.name not in _OF_A_RUN]


def named(source: str | os.PathLike[str]) -> Path:
    """Shipped demonstrations, or a local Minari dataset."""
    names, root = shipped.demonstrations(), minari.local_root()
    if path := names.get(str(source)) or minari.data_file(root / source):
        return path
    ids = [p.parents[1].relative_to(root).as_posix() for p in root.glob(f"**/data/{minari.DATA}")]
    raise FileError(
        f"{source} isn't a file, a folder of demonstration files, a Minari dataset in {root} or "
        f"the name of shipped demonstrations ({', '.join(names)})."
        f"{did_you_mean(str(source), [*names, *ids])}"
    )
