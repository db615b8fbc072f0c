"""Small files that stand for huge things are refused at once. See docs/limits.md."""

import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from kerasrl.checkpoint import file
from tests.checkpoint import forged
from tests.demonstrations import files

CHECKPOINT = forged.FIXTURES / "version_2/own_network.h5"
DEMONSTRATIONS = forged.FIXTURES / "version_3/demonstrations.h5"
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import kerasrl
from kerasrl.errors import KerasRLError

readers = {"agent": kerasrl.load, "config": kerasrl.build, "prices": kerasrl.read_prices}
messages = {}
for name in json.load(open("names.json")):
    try:
        readers.get(name.split("_")[0], kerasrl.Demonstrations.load)(name)
    except KerasRLError as error:
        messages[name] = str(error)
assert "tensorflow" not in sys.modules
print(json.dumps(messages))
"""


def checkpoints():
    parts = file.read(CHECKPOINT, file.CHECKPOINT)
    header = parts["header"]
    dense = {"network": None, "settings": header["settings"] | {"network": "dense"}}

    def stock(**settings):
        return dense | {"settings": dense["settings"] | settings}

    changes = {
        "wide": stock(hidden=[16_384] * 50),
        "convolved": stock(network="cnn", filters=[16_384] * 50),
        "states": {"observation_space": {"Discrete": [10**12, 0]}},
        "bits": {"action_space": {"MultiBinary": [10**6, 10**6]}},
        "own": {"network": header["network"].replace('"units": 4', f'"units": {10**10}')},
        "long": stock(hidden=[1] * 2_000),
    }
    for name, change in changes.items():
        changed = {**parts, "header": header | change}
        path = forged.with_parts(changed, file.CHECKPOINT, f"agent_{name}.h5")
        yield path, "the limit is 1,000" if name == "long" else "declares a network of at least"


def our_format():
    manifest = forged.manifest_of(DEMONSTRATIONS)
    for name, value, cause in [
        ("nested", "[" * 200 + "]" * 200, "nested over 100 deep"),
        ("bottomless", "[" * 100_000 + "]" * 100_000, "is damaged"),
        ("repeated", json.dumps([{"array": 0}] * 1_000), "is damaged"),
    ]:
        text = json.dumps(manifest | {"parts": {"extra": "?"} | manifest["parts"]})
        yield forged.with_manifest(DEMONSTRATIONS, text.replace('"?"', value), f"{name}.h5"), cause
    with h5py.File(
        forged.with_manifest(DEMONSTRATIONS, json.dumps(manifest), "many.h5"), "r+"
    ) as f:
        for index in range(50):
            f.create_dataset(f"unwritten/{index}", (8_000,), "u1")
    yield "many.h5", "more than it has"


def hdf5():
    for name, shape, options, cause in [
        ("huge", (10**12,), {}, "declares 1,000,000,000,000 bytes"),
        ("no_width", (10**12, 0), {}, "declares 1,000,000,000,000 bytes"),
        ("crumbs", (10**7,), {"chunks": (1,)}, "declares 10,000,000 chunks"),
        ("slab", (35,), {"chunks": (2**31,), "maxshape": (None,)}, "chunks far larger"),
    ]:
        with h5py.File(files.d4rl(f"{name}.h5", actions=None), "r+") as stored:
            stored.create_dataset("actions", shape, "u1", **options)
        yield f"{name}.h5", cause
    with h5py.File(files.d4rl("wide.h5", observations=None), "r+") as stored:
        for index in range(100):
            stored.create_dataset(f"observations/{index}", (35, 10**6), "u1")
    yield "wide.h5", "bytes of arrays, but stores only"
    yield files.d4rl("deep.h5", **{"a/" * 500 + "a": 1}), "nested over 100 deep"


def archives():
    header = io.BytesIO()
    form = {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, form)
    for name, method, size, cause in [
        ("shape.npz", zipfile.ZIP_STORED, None, "declares 4,000,000,000,000 bytes"),
        ("long.npz", zipfile.ZIP_DEFLATED, 2**31 - 1, "declares 2,147,483,647 bytes"),
        ("bzip2.npz", zipfile.ZIP_BZIP2, None, "isn't compressed as NumPy does it"),
    ]:
        with zipfile.ZipFile(files.d4rl(name, actions=None), "a") as archive:
            archive.writestr("actions.npy", header.getvalue(), method)
            archive.getinfo("actions.npy").file_size = size or header.tell()
        yield name, cause
    Path("one.npy").write_bytes(header.getvalue())
    yield "one.npy", "holds a single array"
    for name in ("log.csv.gz", "prices_packed.csv.gz"):
        Path(name).write_bytes(gzip.compress(bytes(10**6)) * 1_000)
        yield name, "is compressed"


def texts():
    doubling = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
    chain = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(60))
    padded = "," * 9_000 + "\n" * 30_000
    long_list = f'x,action\n"[{"1 " * 20_000}]",0\n' + '"[1]",0\n' * 20_000
    for name, text, cause in [
        ("config_doubling.yaml", doubling, "over 100,000 values"),
        ("config_text.yaml", f"a: &a {'x' * 10**4}\nb: [{'*a,' * 200}]", "1,000,000 characters"),
        ("config_nested.yaml", "[" * 100_000, "nested over 30 deep"),
        ("config_chain.yaml", chain, "nested over 30 deep"),
        ("config_long.yaml", "#" * 1_000_001, "over 1,000,000 bytes"),
        ("padded.csv", f"x,action\n1,0{padded}1,0", "200,000,000 cells"),
        ("list.csv", long_list, "the limit is 10,000"),
        ("prices_padded.csv", f"date,close\n2024-01-30,1{padded}2024-01-31,1", "200,000,000 cells"),
    ]:
        Path(name).write_text(text)
        yield name, cause


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_each_is_refused_within_caps_on_memory_and_processor_time(python):
    makers = checkpoints, our_format, hdf5, archives, texts
    causes = {str(name): cause for make in makers for name, cause in make()}
    assert max(Path(name).stat().st_size for name in causes) < 1_100_000
    Path("names.json").write_text(json.dumps(list(causes)))
    messages = json.loads(python(CAPPED))
    assert {x: messages.get(x) for x in causes if causes[x] not in messages.get(x, "")} == {}
