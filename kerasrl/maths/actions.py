"""From a network's scores to actions: one decoder for acting, targets and exports."""

from typing import Any

import numpy as np


class NumPy:
    """What decoding needs, under TensorFlow's names. Methods cost less than `np.` functions."""

    argmax, reshape, round = np.ndarray.argmax, np.ndarray.reshape, np.ndarray.round
    cast, gather = np.ndarray.astype, np.ndarray.take
    maximum, minimum, where = np.maximum, np.minimum, np.where


def best_action(scores: Any, mask: Any = None, library: Any = NumPy) -> Any:
    """The index of the highest allowed score. `library` is `NumPy` or tensorflow.

    scores, mask: [batch, actions]. Returns [batch].
    """
    if mask is not None:
        scores = library.where(mask, scores, -np.inf)
    return library.argmax(scores, -1)


def mean_and_log_std(parameters: Any) -> tuple[Any, Any]:
    """The two halves of a Gaussian policy's [batch, 2 x entries]."""
    half = parameters.shape[-1] // 2
    return parameters[:, :half], parameters[:, half:]


def gaussian_action(parameters: Any, noise: Any, library: Any = np) -> Any:
    """parameters: [batch, 2 x entries]. noise: [batch, entries], standard normal."""
    mean, log_std = mean_and_log_std(parameters)
    return mean + library.exp(log_std) * noise
