"""From a network's scores to actions: one decoder for acting and for targets."""

from typing import Any

import numpy as np


def best_action(scores: Any, mask: Any = None, library: Any = np) -> Any:
    """The index of the highest allowed score. `library` is numpy or tensorflow.

    scores, mask: [batch, actions]. Returns [batch].
    """
    if mask is not None:
        scores = library.where(mask, scores, -np.inf)
    return library.argmax(scores, -1)
