"""Which parts of an observation are pictures or boards, and which way round they are."""

import math
from typing import Any

# The shortest sides that the default network treats as a board, and as a screen of pixels.
BOARD_SIDE, SCREEN_SIDE = 5, 36


def spatial_axes(shape: tuple[int, ...]) -> tuple[int, int]:
    """Height and width, counted from the end. The other axes are channels or stacked frames."""
    if len(shape) == 2:
        return -2, -1
    first, middle, last = shape[-3:]
    has_channels_first = first != middle and (middle == last or first < last)
    return (-2, -1) if has_channels_first else (-3, -2)


def shortest_side(space: Any) -> int:
    """0 unless the space looks like a picture. A small table of real numbers doesn't."""
    if len(space.shape) < 2:
        return 0
    side = min(space.shape[axis] for axis in spatial_axes(space.shape))
    if len(space.shape) == 2 and space.dtype.kind == "f":
        is_bounded = math.isfinite(space.high.max()) and math.isfinite(space.low.min())
        return side if is_bounded and side >= SCREEN_SIDE else 0
    return side
