"""Checks on what a checkpoint declares. Its checksums show only that it is as it was written.

Each raises ValueError, which `damage.reading` turns into an error that names the file.
"""

import json
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from kerasrl.collection.spaces import Layout, categories, rebuild_space
from kerasrl.settings.agent import AgentSettings

_ALWAYS_ALLOWED_WEIGHTS, _MOST_LAYERS = 10_000_000, 1_000
_HEADER = {"agent": str, "env_name": str, "settings": dict}
_RECIPE = {"env_id", "unstored", "settled", "objects"}
_NETWORK_SETTINGS = ("network", "history", "hidden", "filters", "lstm_units")
# The arguments of Keras's layers by which their weights are multiplied.
_SIZES = ["units", "filters", "kernel_size", "depth_multiplier", "input_dim", "output_dim"]
_SIZES += ["num_heads", "key_dim"]


def check_header(header: dict[str, Any]) -> None:
    for name, kind in _HEADER.items():
        if not isinstance(header[name], kind):
            raise ValueError(f"its {name} is of the wrong type")
    recipe = header["recipe"]
    if recipe.keys() != _RECIPE or not isinstance(recipe["env_id"], str | None):
        raise ValueError("it doesn't say how its environment is made")
    if not all(isinstance(name, str) for name in recipe["unstored"] + recipe["objects"]):
        raise ValueError("it doesn't say what must be passed again")


def check_network_fits(header: dict[str, Any], file_bytes: int) -> None:
    """A file holds its network's weights, so a network that outweighs it is never built."""
    s = AgentSettings.parse({k: v for k, v in header["settings"].items() if k in _NETWORK_SETTINGS})
    description, layout = header["network"], Layout(rebuild_space(header["observation_space"]))
    if (layers := len(s.hidden) + len(s.filters)) > _MOST_LAYERS:
        raise ValueError(f"it declares {layers:,} layers, and the limit is {_MOST_LAYERS:,}")
    inputs = sum(_width(leaf.space) for leaf in layout.leaves)
    is_dense = s.network == "dense" and not description
    outputs = _width(rebuild_space(header["action_space"]))
    widths = [inputs * s.history if is_dense else 1, *s.hidden, outputs]
    least = inputs + sum(a * b for a, b in pairwise(widths))
    if description:
        least += sum(_least_weights(json.loads(description)))
    elif not is_dense:
        least += sum(a * b for a, b in pairwise(s.filters)) * (s.network != "lstm")
        least += 4 * s.lstm_units**2 * ("lstm" in s.network)
    if least > _ALWAYS_ALLOWED_WEIGHTS + file_bytes:
        raise ValueError(
            f"it declares a network of at least {least:,} weights, but has {file_bytes:,} bytes"
        )


def _width(space: Any) -> int:
    if counted := categories(space):
        return int(counted[1].max()) * counted[1].size  # each entry is padded to the widest
    return math.prod(space.shape)


def _least_weights(entry: Any) -> Iterator[int]:
    """For each layer in a Keras model's config."""
    if isinstance(entry, dict) and isinstance(config := entry.get("config"), dict):
        shape = _sizes((entry.get("build_config") or {}).get("input_shape")) or [1]
        sizes = [size for name in _SIZES for size in _sizes(config.get(name))]
        yield math.prod(sizes) * (shape[-1] if "units" in config else min(shape))
    if isinstance(entry, dict | list):
        for inner in entry.values() if isinstance(entry, dict) else entry:
            yield from _least_weights(inner)


def _sizes(value: Any) -> list[int]:
    values = value if isinstance(value, list) else [value]
    return [size for size in values if isinstance(size, int) and size > 0]


def check_state(stored: Any, fresh: Any, name: str = "state") -> None:
    """Where a new agent has a number, text or an array, the stored state must have one too."""
    if isinstance(fresh, dict) and isinstance(stored, dict):
        for key in fresh.keys() & stored.keys():
            check_state(stored[key], fresh[key], f"{name}.{key}")
        return
    numbers = (int, float, np.generic, np.ndarray)
    is_unset = stored is None and isinstance(fresh, np.ndarray)
    for kind in (numbers, str):
        if isinstance(fresh, kind) and not (isinstance(stored, kind) or is_unset):
            raise ValueError(f"{name} is of the wrong type")
