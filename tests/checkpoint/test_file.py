import errno
from pathlib import Path

import h5py
import numpy as np
import pytest

from kerasrl.checkpoint import file
from kerasrl.errors import FileError

PATH = Path("tree.h5")
TREE = {
    "array": np.arange(6, dtype=np.int16).reshape(2, 3),
    "empty": np.zeros((0, 4), bool),
    "a/b": [1, 2.5, None, "é", (True, np.float32(0.1))],
    3: {"array": 2**100, "inf": -np.inf},
}


@pytest.fixture(autouse=True)
def _written(_in_a_fresh_folder):
    file.write(PATH, file.DEMONSTRATIONS, {"tree": TREE})


def read():
    return file.read(PATH, file.DEMONSTRATIONS)["tree"]


def test_a_tree_comes_back_with_its_types():
    assert repr(read()) == repr(TREE)


def test_objects_are_never_stored():
    with pytest.raises(FileError, match="a set is neither"):
        file.write(PATH, file.DEMONSTRATIONS, {"tree": {1, 2}})


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    def fill_the_disk(half_written):
        half_written["half"] = [1, 2]
        raise OSError(errno.ENOSPC, "")

    with pytest.raises(FileError, match="No space left"):
        file.write(PATH, file.DEMONSTRATIONS, {}, first=fill_the_disk)
    assert repr(read()) == repr(TREE)
    assert list(Path().iterdir()) == [PATH]


def test_a_changed_value_is_detected():
    with h5py.File(PATH, "r+") as stored:
        stored["kerasrl/arrays/0"][1, 1] = 9
    with pytest.raises(FileError, match="fails its checksum"):
        read()


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_file_is_called_damaged(kept):
    data = PATH.read_bytes()
    PATH.write_bytes(data[: int(kept * len(data))])
    with pytest.raises(FileError, match="damaged"):
        read()


@pytest.mark.parametrize("link", [h5py.SoftLink("/kerasrl"), h5py.ExternalLink("other.h5", "/")])
def test_links_are_refused(link):
    with h5py.File(PATH, "r+") as stored:
        stored["link"] = link
    with pytest.raises(FileError, match="is an HDF5 link"):
        read()


def test_external_storage_is_refused():
    with h5py.File(PATH, "r+") as stored:
        stored.create_dataset("outside", (4,), "u1", external=[("other.bin", 0, 4)])
    with pytest.raises(FileError, match="stored outside"):
        read()


def test_a_newer_format_is_refused_by_name(monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(file, "FORMAT_VERSION", 99)
        file.write(PATH, file.DEMONSTRATIONS, {"tree": TREE})
    with pytest.raises(FileError, match="format version 99"):
        read()


def test_another_kind_of_file_is_named():
    with pytest.raises(FileError, match="is a demonstrations file, not a checkpoint file"):
        file.read(PATH, file.CHECKPOINT)


def test_a_file_of_another_kind_is_never_replaced():
    with pytest.raises(FileError, match="a checkpoint file never replaces one"):
        file.write(PATH, file.CHECKPOINT, {})
    assert repr(read()) == repr(TREE)
    with h5py.File("theirs.h5", "w") as theirs:
        theirs["observations"] = [1.0]
    with pytest.raises(FileError, match="is a foreign HDF5 file"):
        file.write(Path("theirs.h5"), file.DEMONSTRATIONS, {})
