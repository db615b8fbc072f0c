"""Sampling rows in proportion to their priorities."""

import numpy as np

# Up to this width, one cumulative sum is quicker than more levels of tree.
_TOP_WIDTH = 4_096


class SumTree:
    """Each level holds the sums of pairs in the level below; the first holds the priorities.

    Sums are recomputed in float64, never adjusted, so they can't drift and needn't be saved.
    Every operation covers a whole call's samples, a level at a time.
    """

    def __init__(self, capacity: int) -> None:
        depth = (max(capacity - 1, 0) // _TOP_WIDTH).bit_length()
        top = -(-capacity // 2**depth)
        self._levels = [
            np.zeros(top << (depth - level), np.float64 if level else np.float32)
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
            rows = rows >> 1
            left = 2 * rows
            level[rows] = np.add(below.take(left), below.take(left + 1), dtype=np.float64)
            below = level

    def find(self, fractions: np.ndarray) -> np.ndarray:
        """The rows found at these fractions, in [0, 1), of the total priority."""
        top = self._levels[-1]
        ends = top.cumsum(dtype=np.float64)
        rest = fractions * ends[-1]
        rows = np.minimum(ends.searchsorted(rest, side="right"), len(top) - 1)
        rest -= ends.take(rows) - top.take(rows)
        for level in self._levels[-2::-1]:
            rows *= 2
            left = level.take(rows)
            goes_right = rest >= left
            rest -= left * goes_right
            rows += goes_right
        # Rounding can carry a sample over an edge, onto an empty row.
        if (empty := self.priorities.take(rows) == 0).any():
            rows[empty] = self.priorities.argmax()
        return rows
