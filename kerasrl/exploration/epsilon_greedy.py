"""A random allowed action now and then."""

import numpy as np

from kerasrl.maths.actions import best_action
from kerasrl.maths.schedules import SCHEDULES
from kerasrl.settings.dqn import DQNSettings


def epsilon_at(settings: DQNSettings, steps: int) -> float:
    return SCHEDULES[settings.exploration_schedule](
        settings.exploration_initial_eps,
        settings.exploration_final_eps,
        settings.exploration_steps,
        steps,
    )


def epsilon_greedy(
    scores: np.ndarray, mask: np.ndarray | None, epsilon: float, generator: np.random.Generator
) -> np.ndarray:
    """scores, mask: [batch, actions]. Returns [batch]. Parts of an action explore one by one."""
    draws = generator.random(scores.shape[:-1])
    if min(draws.ravel().tolist()) < epsilon:
        scores = np.where(draws[..., None] < epsilon, generator.random(scores.shape), scores)
    return best_action(scores, mask)
