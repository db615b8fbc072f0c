import gzip
import io
import pickle
import zipfile
from pathlib import Path
from textwrap import dedent

import h5py
import numpy as np
import pytest

from kerasrl import Demonstrations
from kerasrl.errors import FileError, KerasRLError
from tests.demonstrations import files
from tests.demonstrations.files import FLAT, REWARDS, SEEN


def refusal(name):
    with pytest.raises(KerasRLError) as raised:
        Demonstrations.load(name)
    assert name in str(raised.value)
    return str(raised.value)


class Tripwire:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_refused_unopened(protocol):
    Path("demos.npz").write_bytes(pickle.dumps([Tripwire()], protocol))
    assert "it is a pickle" in refusal("demos.npz")
    assert not Path("unpickled").exists()


def test_pickles_inside_an_npz_are_never_opened():
    wired = np.array([Tripwire()] * files.STEPS)
    assert Demonstrations.load(files.imitation(infos=wired)).steps == files.STEPS
    assert "its obs is a pickle" in refusal(files.stable_baselines(obs=wired))
    assert not Path("unpickled").exists()


def test_the_lines_offered_for_a_pickle_convert_it():
    Path("mine.pkl").write_bytes(pickle.dumps(FLAT | {"terminated": files.IS_LAST}))
    exec(dedent(refusal("mine.pkl").partition("\n")[2]), {})
    assert Demonstrations.load("demonstrations.h5").steps == files.STEPS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (gzip.compress(b"x,action"), "compressed"),
        (bytes(range(256)), "damaged"),
    ],
    ids=["pointer", "empty", "page", "gzip", "bytes"],
)
def test_other_files_are_named_for_what_they_are(content, cause):
    Path("demos.h5").write_bytes(content)
    assert cause in refusal("demos.h5")


@pytest.mark.parametrize("write", [files.d4rl, files.plain_npz])
def test_a_file_cut_short_is_damaged(write):
    path = Path(write())
    path.write_bytes(path.read_bytes()[:-200])
    assert "is damaged" in refusal(path.name)


@pytest.mark.parametrize(
    ("write", "changes", "cause"),
    [
        (files.stable_baselines, {"obs": SEEN}, "obs has 47 rows, but needs 35"),
        (files.stable_baselines, {"obs": ["0.png"] * 35}, "obs holds text"),
        (files.imitation, {"obs": SEEN[:35]}, "obs has 35 rows, but needs 47"),
        (files.imitation, {"indices": [5, 3]}, "indices must rise"),
        (files.d3rlpy_1, {"terminals": [0, 1]}, "terminals has shape (2,)"),
        (files.d3rlpy_2, {"rewards_3": [[1.0]]}, "rewards_3 has 1 rows, but needs 2"),
        (files.d3rlpy_2, {"actions_11": None}, "num_episodes is 12, but 11"),
        (files.d3rlpy_2, {"observations_1": [[1.0]]}, "Episodes 0 and 1 differ"),
        (files.d4rl, {"rewards": REWARDS[1:]}, "rewards has 34 rows"),
        (files.d4rl, {"rewards": np.where(REWARDS == -1, np.nan, 0)}, "rewards[4] is nan"),
        (files.plain_npz, {"observations": SEEN[:35] * [1, np.nan]}, "observations[0, 1] is nan"),
        (files.plain_npz, {"actions": None}, "it holds observations, rewards"),
        (files.plain_npz, {"actions": []}, "actions has no rows"),
        (files.robomimic, {"data/demo_1/obs/pos": SEEN}, "data/demo_1/obs has 47 rows"),
        (files.minari, {"episode_1/rewards": [np.nan]}, "episode_1/rewards[0] is nan"),
        (files.minari, {"episode_1/observations": SEEN[:1]}, "has 1 rows, but needs 2"),
        (files.minari, {"metadata": {"total_episodes": 13}}, "should hold 13 episodes"),
    ],
)
def test_arrays_that_do_not_add_up_are_named(write, changes, cause):
    assert cause in refusal(write(**changes))


@pytest.mark.parametrize("way", ["soft", "external", "storage", "virtual"])
def test_nothing_is_read_from_another_file(way):
    other = files.d3rlpy_1()
    with h5py.File(files.d4rl(rewards=None), "r+") as file:
        if way == "storage":
            file.create_dataset("rewards", (35,), "u1", external=[(other, 0, 35)])
        elif way == "virtual":
            layout = h5py.VirtualLayout((35,), "f8")
            layout[:] = h5py.VirtualSource(other, "rewards", (35,))
            file.create_virtual_dataset("rewards", layout)
        else:
            file["rewards"] = (
                h5py.SoftLink("/x") if way == "soft" else h5py.ExternalLink(other, "/")
            )
    assert "is refused: rewards is" in refusal("d4rl.hdf5")


def test_a_small_file_that_declares_huge_arrays_is_refused():
    with h5py.File(files.d4rl(actions=None), "r+") as file:
        file.create_dataset("actions", (10**9,), "u1", chunks=True, compression="gzip")
    header = io.BytesIO()
    form = {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, form)
    with zipfile.ZipFile(files.plain_npz(actions=None), "a") as archive:
        archive.writestr("actions.npy", header.getvalue())
    for name in ("d4rl.hdf5", "plain.npz"):
        assert "with actions it declares" in refusal(name)


def test_an_unknown_minari_id_gets_a_suggestion(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "local")
    Demonstrations.load("cartpole")[0].save_minari("poles/script-v0")
    with pytest.raises(FileError, match="Did you mean 'poles/script-v0'"):
        Demonstrations.load("poles/script-v1")
