"""Attitudes to risk, as the quantiles that are averaged (Dabney et al., 2018)."""

from statistics import NormalDist

import numpy as np

_GRID_SIZE = 64


def quantile_grid(risk: str = "neutral", level: float = 0.0) -> np.ndarray:
    """Evenly spaced fractions, distorted toward bad outcomes by "cvar" or "wang"."""
    taus = (np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE
    if risk == "cvar":
        taus = level * taus
    elif risk == "wang":
        normal = NormalDist()
        taus = np.array([normal.cdf(normal.inv_cdf(tau) - level) for tau in taus])
    return taus.astype(np.float32)
