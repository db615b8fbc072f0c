"""Batches from the agent's own steps and from demonstrations (Schaul et al., 2016)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kerasrl.collection.spaces import MASK
from kerasrl.maths.schedules import linear
from kerasrl.replay.batch import Batch, Horizon, side_by_side
from kerasrl.replay.priorities import SumTree
from kerasrl.replay.store import NO_STEP, STEP, Store
from kerasrl.settings.off_policy import OffPolicySettings

# The rows of a sample, in parts: whether they are demonstrations, and [updates, rows].
type Sampled = list[tuple[bool, np.ndarray]]


class Pool:
    """A store and its priorities. With uniform replay they all stay at 1."""

    def __init__(self, store: Store, priority_eps: float) -> None:
        self.store, self.priority_eps = store, priority_eps
        self.tree = SumTree(store.capacity)
        self._highest = 1.0
        self._ranked_to = np.arange(store.n_streams)

    def sample(
        self,
        fractions: np.ndarray,
        horizons: Sequence[int],
        gamma: float,
        beta: float,
        imitation: float,
    ) -> tuple[np.ndarray, Batch]:
        self._rank_new_rows()
        store, rows = self.store, self.tree.find(fractions)
        priority = self.tree.priorities.take(rows)
        return rows, Batch(
            frames=store.observations(rows),
            action=store.action.take(rows, axis=0),
            reward=store.reward.take(rows),
            horizons=tuple(self._horizon(rows, n, gamma) for n in horizons),
            weight=(priority.min(axis=1, keepdims=True) / priority) ** np.float32(beta),
            imitation=np.full(rows.shape, imitation, np.float32),
            has_target=store.kind.take(rows) >= STEP,
            draws={},
        )

    def _horizon(self, rows: np.ndarray, n: int, gamma: float) -> Horizon:
        returns, discount, reached = self.store.fold(rows, n, gamma)
        frames = self.store.observations(reached)
        if MASK in frames:
            # An episode cut short may end on an all-false mask, and still has a value.
            frames[MASK] |= ~frames[MASK].any(axis=-1, keepdims=True)
        return Horizon(returns, discount, frames)

    def prioritise(self, rows: np.ndarray, priorities: np.ndarray) -> None:
        self._rank_new_rows()  # as saving would have, if it came while the update ran
        self.tree.set(rows.ravel(), priorities.ravel())
        self._highest = max(self._highest, float(priorities.max()))

    def _rank_new_rows(self) -> None:
        """New steps enter at the highest priority: here, all at once, and not as each is added."""
        store = self.store
        if (store.heads > self._ranked_to).any():
            rows = store.rows_since(self._ranked_to)
            self.tree.set(rows, (store.kind.take(rows) != NO_STEP) * self._highest)
            self._ranked_to = np.maximum(store.heads, self._ranked_to)

    def get_state(self) -> dict[str, Any]:
        self._rank_new_rows()
        return {"priorities": self.tree.priorities[: self.store.used], "highest": self._highest}

    def set_state(self, state: dict[str, Any]) -> None:
        self.tree.set_first(state["priorities"])
        self._highest = state["highest"]
        self._ranked_to = np.maximum(self.store.heads, self._ranked_to)


class Replay:
    """Fills a share of each batch from demonstrations, which are never overwritten."""

    def __init__(
        self,
        own: Store,
        demos: Store | None,
        horizons: Sequence[int],
        settings: OffPolicySettings,
        generator: np.random.Generator,
    ) -> None:
        self.own = Pool(own, settings.priority_eps)
        self.demos = demos and Pool(demos, settings.demo_priority_eps)
        self._horizons, self._settings, self._generator = horizons, settings, generator
        self.sampled: Sampled = []

    def sample(self, n_batches: int, steps: int, only_demos: bool = False) -> Batch:
        s = self._settings
        beta = linear(s.priority_beta, 1.0, s.priority_beta_steps, steps)
        # Demonstrations count for less as the agent's own steps pile up, so that it can pass them.
        n_demos, imitation = 0, 0.0
        if self.demos:
            shown, stored = self.demos.store.steps_added, self.own.store.steps_added
            share = min(s.demo_fraction, (shown + s.demo_bonus) / (shown + s.demo_bonus + stored))
            n_demos = s.batch_size if only_demos else math.ceil(share * s.batch_size)
            imitation = shown / (shown + steps)
        self.sampled, parts = [], []
        for pool, size in ((self.own, s.batch_size - n_demos), (self.demos, n_demos)):
            if pool and size:
                strata = (np.arange(size) + self._generator.random((n_batches, size))) / size
                weight = imitation if pool is self.demos else 0.0
                rows, batch = pool.sample(strata, self._horizons, s.gamma, beta, weight)
                self.sampled.append((pool is self.demos, rows))
                parts.append(batch)
        return side_by_side(parts)

    def prioritise(self, td_errors: np.ndarray, sampled: Sampled) -> None:
        """td_errors: [updates, batch], for the first batches of that sample."""
        if not self._settings.prioritized:
            return
        for is_demo, rows in sampled:
            pool = (is_demo and self.demos) or self.own
            errors, td_errors = np.hsplit(td_errors, [rows.shape[1]])
            priorities = (np.abs(errors) + pool.priority_eps) ** self._settings.priority_alpha
            pool.prioritise(rows[: len(errors)], priorities)

    def get_state(self, with_own_steps: bool) -> dict[str, Any]:
        own = with_own_steps and {
            "store": self.own.store.get_state(),
            "pool": self.own.get_state(),
        }
        return {
            "own": own or None,
            "demos": self.demos and self.demos.get_state(),
            "generator": self._generator.bit_generator.state,
        }

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether each stream stands where it did, so that its episode can go on."""
        self._generator.bit_generator.state = state["generator"]
        if self.demos:
            self.demos.set_state(state["demos"])
        is_same = bool(state["own"]) and self.own.store.set_state(state["own"]["store"])
        if is_same:
            self.own.set_state(state["own"]["pool"])
        return is_same
