"""Values that move from `start` to `end` over `length` steps, and stay there."""

import math

_SMALLEST = 1e-3


def linear(start: float, end: float, length: int, step: int) -> float:
    return end if step >= length else start + (end - start) * step / length


def exponential(start: float, end: float, length: int, step: int) -> float:
    """Changes by one factor each step. No factor reaches 0, so 0 counts as 0.001 on the way."""
    if step >= length or start == end:
        return end
    start = start or min(end, _SMALLEST)
    return start * ((end or min(start, _SMALLEST)) / start) ** (step / length)


def cosine(start: float, end: float, length: int, step: int) -> float:
    if step >= length:
        return end
    return end + (start - end) * (1 + math.cos(math.pi * step / length)) / 2


SCHEDULES = {"linear": linear, "exponential": exponential, "cosine": cosine}
