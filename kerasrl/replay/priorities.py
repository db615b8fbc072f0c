"""Sampling rows in proportion to their priorities."""

import numpy as np

# Up to this width, one cumulative sum is quicker than more levels of tree.
_TOP_WIDTH = 4_096
# Eight children share a cache line. With two, a large tree is slower and twice the size.
_CHILDREN = 8


class SumTree:
    """Each level holds sums of the entries in the level below; the first holds the priorities.

    Sums are recomputed in float64, never adjusted, so they can't drift and needn't be saved.
    Every operation covers a whole call's samples, a level at a time.
    """

    def __init__(self, capacity: int) -> None:
        top, depth = capacity, 0
        while top > _TOP_WIDTH:
            top, depth = -(-top // _CHILDREN), depth + 1
        self._levels = [
            np.zeros(top * _CHILDREN ** (depth - level), np.float64 if level else np.float32)
            for level in range(depth + 1)
        ]

    @property
    def priorities(self) -> np.ndarray:
        return self._levels[0]

    def set(self, rows: np.ndarray, priorities: np.ndarray) -> None:
        """A row given twice takes its last priority."""
        below = self.priorities
        below[rows] = priorities
        for level in self._levels[1:]:
            rows = rows // _CHILDREN
            level[rows] = _running_sums(below, rows)[-1]
            below = level

    def set_first(self, priorities: np.ndarray) -> None:
        """As `set` on the first rows, however many, with each sum made once."""
        below = self.priorities
        below[: len(priorities)] = priorities
        parents = len(priorities)
        for level in self._levels[1:]:
            parents = -(-parents // _CHILDREN)
            level[:parents] = _running_sums(below, np.arange(parents))[-1]
            below = level

    def find(self, fractions: np.ndarray) -> np.ndarray:
        """The rows found at these fractions, in [0, 1), of the total priority."""
        top = self._levels[-1]
        ends = top.cumsum(dtype=np.float64)
        rest = fractions.ravel() * ends[-1]
        rows = np.minimum(ends.searchsorted(rest, side="right"), len(top) - 1)
        rest -= ends.take(rows) - top.take(rows)
        for level in self._levels[-2::-1]:
            ends = _running_sums(level, rows)[:-1]
            is_passed = ends <= rest
            rest -= (ends * is_passed).max(axis=0)
            rows = rows * _CHILDREN + is_passed.sum(axis=0, dtype=np.uint8)
        # Rounding can carry a sample over an edge, onto an empty row.
        if (empty := self.priorities.take(rows) == 0).any():
            rows[empty] = self.priorities.argmax()
        return rows.reshape(fractions.shape)


def _running_sums(level: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """[children, parents]. `cumsum` is several times slower along so short an axis."""
    children = level.reshape(-1, _CHILDREN).take(parents, axis=0)
    sums = np.array(children.T, np.float64, order="C")
    for child in range(1, _CHILDREN):
        sums[child] += sums[child - 1]
    return sums
