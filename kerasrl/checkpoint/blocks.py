"""Going through a large array, on disk or in memory, with no whole copy of it."""

from typing import Any

_BLOCK_BYTES = 2**23


def blocks(array: Any) -> list[Any]:
    """Indices that together cover the array, in order."""
    if not (array.ndim and array.nbytes):
        return [()]
    rows = max(1, _BLOCK_BYTES * len(array) // array.nbytes)
    return [slice(start, min(start + rows, len(array))) for start in range(0, len(array), rows)]
