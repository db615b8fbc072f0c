"""Exploring with perturbed weights. Each environment keeps one perturbation for an episode."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kerasrl.collection.spaces import Frames
from kerasrl.networks.noisy import NoisyDense

_LARGEST_SCALE = 1e4  # where masks leave one action, no noise changes the policy
_ADAPTATION = 1.01


class WeightNoise:
    """Draws the inputs of the noisy layers, and holds a draw for each environment.

    In acting the noise is `scale` times as large. That adapts, to change the policy by a set
    distance (Plappert et al., 2018).
    """

    scale: float
    least_scale: float

    def __init__(self, layers: list[NoisyDense]) -> None:
        widths = {name: width for layer in layers for name, width in layer.widths.items()}
        ends = np.cumsum([0, *widths.values()]).tolist()
        self._places = {name: slice(ends[i], ends[i + 1]) for i, name in enumerate(widths)}
        self._held = np.zeros((0, ends[-1]), np.float32)
        self._gains = np.zeros(ends[-1], np.float32)  # of the outputs' noise; 0 on the inputs'
        for layer in layers:
            self._gains[self._places[layer.out]] = layer.gain

    def _unit_noise(self, shape: tuple[int, int], generator: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def _rows(self, n: int, scale: float, generator: np.random.Generator) -> np.ndarray:
        sizes = np.where(self._gains > 0, self._gains * np.float32(scale), np.float32(1))
        return sizes * self._unit_noise((n, len(sizes)), generator)

    def _named(self, rows: np.ndarray) -> Frames:
        return {name: rows[:, place] for name, place in self._places.items()}

    def draw(self, n: int, generator: np.random.Generator, scale: float | None = None) -> Frames:
        return self._named(self._rows(n, scale or self.scale, generator))

    def held(self, is_due: np.ndarray, generator: np.random.Generator) -> Frames:
        """Each environment's noise, drawn anew where `is_due`."""
        if len(self._held) != len(is_due):
            self._held = self._rows(len(is_due), self.scale, generator)
        elif n := int(np.count_nonzero(is_due)):
            self._held[is_due] = self._rows(n, self.scale, generator)
        return self._named(self._held)

    def adapt(self, distance: float, target: float, times: float) -> None:
        change = _ADAPTATION ** (times if distance < target else -times)
        self.scale = min(max(self.scale * change, self.least_scale), _LARGEST_SCALE)

    def get_state(self) -> dict[str, Any]:
        return {"held": self._held, "scale": self.scale}

    def set_state(self, state: Mapping[str, Any]) -> None:
        self._held, self.scale = state["held"].copy(), state["scale"]


class NoisyNet(WeightNoise):
    """Factorised Gaussian noise, whose size is learnt (Fortunato et al., 2018).

    Learning mutes it wherever rewards are predictable, so acting scales it up, but never down.
    """

    scale = least_scale = 1.0

    def _unit_noise(self, shape: tuple[int, int], generator: np.random.Generator) -> np.ndarray:
        normal = generator.standard_normal(shape, np.float32)
        return np.copysign(np.sqrt(np.abs(normal)), normal)


class ParameterNoise(WeightNoise):
    """Independent Gaussian noise on each weight, which learning never sees."""

    scale, least_scale = 0.02, 1e-6

    def _unit_noise(self, shape: tuple[int, int], generator: np.random.Generator) -> np.ndarray:
        return np.copysign(np.float32(1), generator.random(shape, np.float32) - np.float32(0.5))


def epsilon_distance(epsilon: float, n_actions: int) -> float:
    """The KL divergence between a greedy policy and its epsilon-greedy form."""
    return -math.log(1 - epsilon + epsilon / n_actions)


def policy_distance(clean: np.ndarray, noisy: np.ndarray, allowed: np.ndarray | None) -> float:
    """The mean KL divergence between softmax policies. clean, noisy: [batch, actions]."""

    def log_softmax(scores: np.ndarray) -> np.ndarray:
        scores = scores if allowed is None else np.where(allowed, scores, -1e30)
        scores = scores - scores.max(axis=-1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))

    log_clean = log_softmax(clean)
    return float((np.exp(log_clean) * (log_clean - log_softmax(noisy))).sum(axis=-1).mean())
