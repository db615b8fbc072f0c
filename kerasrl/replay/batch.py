"""What an update learns from. Arrays are [updates, batch, ...] on the host, [batch, ...] within."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kerasrl.collection.spaces import concatenate_frames


class Horizon(NamedTuple):
    """Where up to n steps led."""

    returns: Any
    discount: Any  # 0 after termination
    next_frames: dict[str, Any]


class Batch(NamedTuple):
    frames: dict[str, Any]
    action: Any
    reward: Any
    horizons: tuple[Horizon, ...]
    weight: Any  # for importance sampling
    imitation: Any  # 0 on the agent's own steps; on demonstrations, falling from 1
    has_target: Any
    draws: dict[str, Any]  # random numbers for each update, which the algorithm adds


def side_by_side(parts: Sequence[Any]) -> Any:
    """Joins batches along their batch axis."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, dict):
        return first and concatenate_frames(parts, axis=1)
    if isinstance(first, np.ndarray):
        return np.concatenate(parts, axis=1)
    fields = [side_by_side(field) for field in zip(*parts, strict=True)]
    return type(first)(*fields) if hasattr(first, "_fields") else tuple(fields)
