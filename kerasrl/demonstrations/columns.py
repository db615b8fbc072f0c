"""The names of a table's columns, and which of them make up each part of an observation."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from kerasrl.collection.spaces import Frames, Layout
from kerasrl.errors import DemonstrationsError

OBSERVATION = "observation"
SPARE = "spare columns"  # in frames: left out so far, but a Dict's key may yet ask for them
_UNIT = re.compile(r"(?<=\S)\s*[(\[](?![\d, ]+[)\]])[^()\[\]]*[)\]]\s*$")


def plain(name: str) -> str:
    """One spelling for `Pos[0]`, `pos.0` and `POS 0 (m)`: pos_0."""
    return "_".join(re.findall(r"[^\W_]+", _UNIT.sub("", name).casefold()))


def family(name: str) -> tuple[str, tuple[int, ...]]:
    """A name's stem and indices: pos and (1,) for `pos_1`."""
    stem = plain(name).rstrip("_0123456789")
    return stem, tuple(map(int, re.findall(r"\d+", plain(name)[len(stem) :])))


def by_index(names: Sequence[str]) -> list[str]:
    """In their own order, except that x_2 takes its place before x_10."""
    queues: dict[str, deque[str]] = defaultdict(deque)
    for name in sorted(names, key=family):
        queues[family(name)[0]].append(name)
    return [queues[family(name)[0]].popleft() for name in names]


class Columns(NamedTuple):
    used: dict[str, list[str]]  # for each part of the observation, the action and so on
    left_out: list[str]
    spare: list[str]  # those left out that hold numbers

    @property
    def are_ungrouped(self) -> bool:
        return OBSERVATION in self.used

    def grouped(self, frames: Frames, layout: Layout, name: str, env_name: str) -> Frames:
        """A Dict's keys take their columns by name. Any other space takes them in order."""
        names, values = self.used[OBSERVATION], frames[OBSERVATION]
        sizes = [math.prod(leaf.space.shape) for leaf in layout.leaves]
        if isinstance(layout.space, spaces.Dict):
            if self.spare:
                names, values = names + self.spare, np.hstack([values, frames[SPARE]])
            chosen = [_named(x.path, n, names) for x, n in zip(layout.leaves, sizes, strict=True)]
            for leaf, size, found in zip(layout.leaves, sizes, chosen, strict=True):
                if len(found) != size:
                    key = ".".join(map(str, leaf.path))
                    wanted = key if size == 1 else f"{key}_0 to {key}_{size - 1}"
                    raise DemonstrationsError(
                        f"{name} has {len(found)} column(s) for {env_name}'s {key}, which needs "
                        f"{wanted}. It has {', '.join(names)}. Rename them, or load it with "
                        f"Demonstrations.load(..., columns={{{key!r}: [...]}})."
                    )
            parts = [values[:, [names.index(x) for x in found]] for found in chosen]
        elif sum(sizes) == len(names):
            parts = np.split(values, np.cumsum(sizes)[:-1], axis=1)
        else:
            left_out = f" (left out: {', '.join(self.left_out)})" if self.left_out else ""
            raise DemonstrationsError(
                f"{name} has {len(names)} observation column(s), {', '.join(names)}{left_out}, "
                f"but {env_name} gives {sum(sizes)} value(s). Choose them with "
                "Demonstrations.load(..., columns={'observation': [...]})."
            )
        return {
            leaf.name: part.reshape(-1, *leaf.space.shape)
            for leaf, part in zip(layout.leaves, parts, strict=True)
        }


def _named(path: tuple[object, ...], size: int, names: list[str]) -> list[str]:
    """The column `key`, or `key_0` and on, with or without `obs` in front. Exact names win."""
    key = ".".join(map(str, path))
    spellings: list[tuple[Callable[[str], str], str]] = [(str, key)]
    spellings += [(plain, plain(prefix + key)) for prefix in ("", "obs.", "observation.")]
    choices = [
        [name for name in names if re.fullmatch(re.escape(stem) + index, spell(name))]
        for spell, stem in spellings
        for index in ("", r"(_\d+)+", r"\d+")
    ]
    return by_index(next((x for x in choices if len(x) == size), max(choices, key=len)))
