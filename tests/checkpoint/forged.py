"""Files whose checksums are right, and whose contents kerasrl would never write."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np

from kerasrl.checkpoint import file

FIXTURES = Path(__file__).parents[1] / "fixtures"
MANIFEST = "kerasrl/manifest"


def manifest_of(path):
    with h5py.File(path) as stored:
        return json.loads(stored[MANIFEST][()].tobytes())


def with_manifest(source, text, name="forged.h5"):
    shutil.copyfile(source, name)
    data = np.frombuffer(text.encode(), np.uint8)
    with h5py.File(name, "r+") as stored:
        del stored[MANIFEST]
        stored[MANIFEST] = data
        stored[MANIFEST].attrs["checksum"] = file._checksum(data)
    return Path(name)


def with_parts(parts, kind, name="forged.h5"):
    Path(name).unlink(missing_ok=True)
    file.write(Path(name), kind, parts)
    return Path(name)
