"""Our own small files, changed at random. Each gives the right value or a `KerasRLError`.

Only kerasrl's format has checksums. In the others a changed digit is another valid file, so there
the result must hold together.
"""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import kerasrl
import tests.envs  # noqa: F401, registers the fixtures' environment
from kerasrl.checkpoint import file
from kerasrl.collection.spaces import Layout
from kerasrl.errors import FileError, KerasRLError
from kerasrl.settings.config import Config, read_config
from tests.checkpoint import forged
from tests.demonstrations import files

pytestmark = [
    pytest.mark.parametrize("scale", [1, pytest.param(15, marks=pytest.mark.slow)]),
    pytest.mark.filterwarnings("ignore::kerasrl.experiments.loading.MissingEnvironmentWarning"),
]
CHECKPOINTS = ["version_3/reinforce.h5", "version_1/dqfd.h5", "version_2/own_network.h5"]
DEMONSTRATIONS = forged.FIXTURES / "version_3/demonstrations.h5"
LOG = "episode,step,x,pos,action,reward,done\n" + "".join(
    f'{i // 3},{i % 3},{i / 4},"[{i}, 1.5]",{i % 2},-{i}.5,{i % 3 == 2}\n' for i in range(6)
)
PRICES = [
    "Date,Open,High,Low,Close,Volume\n2024-01-30,12,14,11,12.5,20\n2024-01-31,12,15,12,13,15\n",
    "Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-30,1.5,20\n2024-01-31,2.5,21\n",
    "<DATE>\t<TIME>\t<CLOSE>\t<SPREAD>\n2024.01.30\t09:30\t1.25\t3\n2024.01.31\t09:30\t1.26\t4\n",
    "time;symbol;bid;ask\n1706693400;A;1,5;1,6\n1706693400;B;2,5;2,6\n1706693460;A;1,4;1,5\n",
]
CONFIG = """agent: dqn
env: "CartPole-v1"
steps: 2e4
hidden: &widths [64, 64]
filters: *widths
optimizer: {Nadam: {beta_1: 0.8}}
wrappers:
  - TimeLimit: {max_episode_steps: 50}
env_kwargs:
  since: 2024-01-31
demos: mine.h5
"""
TOKENS = [*"\n\r\t\0,;:\"'[]{}#-.*&é", "1e999", "nan", "9" * 5_000, "<<: ", "? ", "---\n"]
TOKENS += [f"!!{tag} " for tag in ("int", "bool", "float", "map", "set", "timestamp", "binary")]
VALUES = [None, True, -1, 0, 10**12, 10**30, 0.5, np.nan, "", "text", [], [[1]], {}, {"a": 1}]
ARRAYS = [np.zeros(0), np.zeros((3, 0)), np.array(7), np.full((2, 2), -1), np.full(3, np.nan)]


def changed_bytes(data, rng):
    data, at = bytearray(data), rng.randrange(len(data))
    match rng.randrange(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + rng.randint(1, 8)]
        case 2:
            data[at : at + 8] = rng.choice([b"\0", b"\xff"]) * 8
        case 3:
            data[at] ^= rng.randint(1, 255)
    return bytes(data)


def changed_text(text, rng):
    if rng.random() < 0.3:
        return changed_bytes(text.encode(), rng)
    at = rng.choice([i for i in range(len(text)) if not text[i - 1].isalnum()])
    return (text[:at] + rng.choice(TOKENS) + text[at + rng.choice([0, 0, 1, 4]) :]).encode()


def changed_tree(tree, rng, values):
    """A copy with one value, at any depth, taken out or replaced."""

    def places(node):
        if isinstance(node, dict | list):
            for key in node if isinstance(node, dict) else range(min(len(node), 6)):
                yield node, key
                yield from places(node[key])

    tree = copy.deepcopy(tree)
    node, key = rng.choice(list(places(tree)))
    if rng.random() < 0.25:
        del node[key]
    else:
        node[key] = rng.choice(values)
    return tree


def fuzz(rounds, attempt):
    """`attempt(rng)` changes a file, reads it and checks what it gets."""
    refused = 0
    for seed in range(rounds):
        try:
            attempt(random.Random(seed))
        except KerasRLError:
            refused += 1
        except BaseException as error:
            error.add_note(f"With seed {seed}.")
            raise
    assert refused, "the changes never reached the reader"


def written(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def load_demonstrations(source):
    demos = kerasrl.Demonstrations.load(source)
    demos.episodes.check(Layout(demos.observation_space))
    assert repr(demos[-1]).startswith("<1 episodes")
    return demos


def load_agent(path):
    agent = kerasrl.load(path)
    agent.observation_space.seed(0)
    assert agent.predict(agent.observation_space.sample()) in agent.action_space
    assert repr(agent).endswith("steps>")


def exactly(tree):
    with np.printoptions(threshold=10**9, floatmode="unique"):
        return repr(tree)


@pytest.mark.parametrize(
    ("source", "kind"),
    [(forged.FIXTURES / CHECKPOINTS[0], file.CHECKPOINT), (DEMONSTRATIONS, file.DEMONSTRATIONS)],
    ids=["checkpoint", "demonstrations"],
)
def test_changed_bytes_in_our_format_are_refused_or_change_nothing(source, kind, scale):
    parts = file.read(source, kind)
    # Files have been written in two of HDF5's layouts, and only the newer checks its own structure.
    originals = source.read_bytes(), forged.with_parts(parts, kind).read_bytes()

    def attempt(rng):
        path = written("changed.h5", changed_bytes(rng.choice(originals), rng))
        assert exactly(file.read(path, kind)) == exactly(parts)

    fuzz(40 * scale, attempt)


def test_a_changed_byte_in_any_array_of_a_checkpoint_is_detected(scale):
    source, rng, spans = forged.FIXTURES / CHECKPOINTS[0], random.Random(0), []
    with h5py.File(source) as stored:
        for data in file._datasets(stored, source).values():
            spans += [(data.id.get_offset(), data.nbytes)] if data.nbytes else []
    assert len(spans) > 10
    for start, size in spans * scale:
        data = bytearray(source.read_bytes())
        data[start + rng.randrange(size)] ^= rng.randint(1, 255)
        with pytest.raises(FileError, match="fails its checksum"):
            file.read(written("changed.h5", data), file.CHECKPOINT)


def test_changed_manifests(scale):
    manifest = forged.manifest_of(DEMONSTRATIONS)
    values = [
        *VALUES,
        {"array": 0},
        {"scalar": 1},
        {"array": 99},
        {"tuple": 1},
        {"dict": [[[], 1]]},
    ]

    def attempt(rng):
        text = json.dumps(changed_tree(manifest, rng, values))
        load_demonstrations(forged.with_manifest(DEMONSTRATIONS, text))

    fuzz(40 * scale, attempt)


def test_changed_parts_of_demonstrations(scale):
    parts = file.read(DEMONSTRATIONS, file.DEMONSTRATIONS)

    def attempt(rng):
        changed = changed_tree(parts, rng, VALUES + 3 * ARRAYS)
        load_demonstrations(forged.with_parts(changed, file.DEMONSTRATIONS))

    fuzz(40 * scale, attempt)


def test_changed_parts_of_checkpoints(scale):
    originals = [file.read(forged.FIXTURES / name, file.CHECKPOINT) for name in CHECKPOINTS]

    def attempt(rng):
        parts = rng.choice(originals)
        header = parts["header"]
        if header.get("network") and rng.random() < 0.3:
            network = changed_tree(json.loads(header["network"]), rng, VALUES)
            parts = parts | {"header": header | {"network": json.dumps(network)}}
        else:
            parts = changed_tree(parts, rng, VALUES + ARRAYS)
        load_agent(forged.with_parts(parts, file.CHECKPOINT))

    fuzz(8 if scale == 1 else 20 * scale, attempt)


WRITERS = [files.stable_baselines, files.imitation, files.d3rlpy_1, files.d3rlpy_2, files.d4rl]
WRITERS += [files.plain_npz, files.robomimic]


@pytest.mark.parametrize("write", WRITERS)
def test_other_libraries_demonstrations(write, scale):
    path = Path(write())
    original = path.read_bytes()
    if path.suffix == ".npz":
        with np.load(path) as stored:
            names = list(stored)
    else:
        with h5py.File(path) as stored:
            names = list(file._datasets(stored, path))

    def attempt(rng):
        if rng.random() < 0.5:
            written(path, changed_bytes(original, rng))
        else:
            write(**{rng.choice(names): rng.choice([None, b"text", 0.5, *ARRAYS])})
        load_demonstrations(path)

    fuzz(8 * scale, attempt)


def test_minari_datasets(scale):
    load_demonstrations(forged.FIXTURES / "version_1/demonstrations.h5").save_minari("./dataset")
    data, beside = Path("dataset/data/main_data.hdf5"), Path("dataset/data/metadata.json")
    original, metadata = data.read_bytes(), json.loads(beside.read_text())
    spaces = ("observation_space", "action_space")
    metadata |= {name: json.loads(metadata[name]) for name in spaces}

    def attempt(rng):
        is_data = rng.random() < 0.3
        written(data, changed_bytes(original, rng) if is_data else original)
        changed = metadata if is_data else changed_tree(metadata, rng, VALUES)
        texts = {name: json.dumps(changed[name]) for name in spaces if name in changed}
        beside.write_text(json.dumps(changed | texts))
        load_demonstrations("dataset")

    fuzz(30 * scale, attempt)


def test_logs(scale):
    assert len(load_demonstrations(written("log.csv", LOG.encode()))) == 2
    fuzz(20 * scale, lambda rng: load_demonstrations(written("log.csv", changed_text(LOG, rng))))


@pytest.mark.parametrize("text", PRICES, ids=["plain", "yfinance", "MetaTrader", "quotes"])
def test_prices(text, scale):
    assert len(kerasrl.read_prices(written("prices.csv", text.encode()))) == 2

    def attempt(rng):
        prices = kerasrl.read_prices(written("prices.csv", changed_text(text, rng)))
        assert prices.index.is_monotonic_increasing
        assert prices.index.is_unique
        assert not np.isinf(prices.to_numpy()).any()
        assert not (prices[["close"]] if "close" in prices else prices).le(0).any(axis=None)

    fuzz(12 * scale, attempt)


def test_configs(scale):
    values = read_config(written("config.yaml", CONFIG.encode()))

    def attempt(rng):
        if rng.random() < 0.7:
            written("config.yaml", changed_text(CONFIG, rng))
        else:
            written("config.yaml", yaml.safe_dump(changed_tree(values, rng, VALUES)).encode())
        printed = Config.parse(read_config("config.yaml")).to_yaml()
        with suppress(KerasRLError):
            again = Config.parse(read_config(written("again.yaml", printed.encode()))).to_yaml()
            if again == printed:
                return
        pytest.fail(f"What was accepted doesn't read back: {printed}")

    fuzz(30 * scale, attempt)
