"""From a rollout's rewards and values to advantages."""

import numpy as np


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    discounts: np.ndarray,
    is_step: np.ndarray,
    gae_lambda: float,
) -> np.ndarray:
    """Generalised advantage estimation (Schulman et al., 2016). All are [rows, streams].

    An episode's last observation has a row that isn't a step, and so has each stream's last row.
    Sums stop there, and bootstrap from its value unless the step before has a discount of 0.
    """
    result = is_step * (rewards + discounts * np.roll(values, -1, axis=0) - values)
    decays = is_step * discounts * np.float32(gae_lambda)
    for row in range(len(result) - 2, -1, -1):
        result[row] += decays[row] * result[row + 1]
    return result
