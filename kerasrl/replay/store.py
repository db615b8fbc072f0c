"""A ring of observations and steps, with a stream for each environment.

Each observation is kept once, in a row with the action taken from it and the reward. A stream's
next row is `n_streams` further on. The newest observation of a stream and the last of an episode
have rows with no step, and that alone stops a walk at both kinds of edge.
"""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import psutil

from kerasrl.checkpoint.blocks import blocks
from kerasrl.collection.controls import AnyActions
from kerasrl.collection.spaces import MASK, Frames, Layout
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.errors import SettingsError

# What a row holds beside its observation. NO_TARGET is an action whose outcome wasn't recorded.
NO_STEP, NO_TARGET, STEP, TERMINAL = range(4)
_BYTES_BESIDE_STEP = 4 + 1 + 5  # reward, kind, and priority with its sums


class Store:
    def __init__(
        self,
        layout: Layout,
        actions: AnyActions,
        capacity: int,
        n_streams: int = 1,
        history: int = 1,
        setting: str = "buffer_size",
    ) -> None:
        """`setting` is the one that decided the capacity."""
        self.window_bytes = history * layout.frame_bytes
        action_bytes = 4 * math.prod(actions.stored_shape)
        needed = capacity * (layout.frame_bytes + action_bytes + _BYTES_BESIDE_STEP)
        if needed > (memory := psutil.virtual_memory().total):
            raise SettingsError(
                f"{capacity:,} steps need {needed / 1e9:,.1f} GB, but this "
                f"machine has {memory / 1e9:,.1f} GB of memory. Set a smaller {setting}."
            )
        self.n_streams, self._history, self._mask_width = n_streams, history, actions.mask_width
        self.capacity = capacity - capacity % n_streams
        self.frames: Frames = {
            leaf.name: np.zeros((self.capacity, *leaf.space.shape), leaf.space.dtype)
            for leaf in layout.leaves
        }
        self.action = np.zeros((self.capacity, *actions.stored_shape), actions.stored_dtype)
        self.reward = np.zeros(self.capacity, np.float32)
        self.kind = np.zeros(self.capacity, np.int8)
        # Each stream's newest row, counted without wrapping.
        self.heads = np.arange(n_streams) - n_streams
        self.steps_added = 0

    @classmethod
    def of_episodes(
        cls, episodes: Episodes, layout: Layout, actions: AnyActions, history: int = 1
    ) -> Self:
        rows = episodes.step_rows
        store = cls(layout, actions, len(rows) + len(episodes.lengths), history=history)
        kind = np.full(len(rows), STEP)
        last_kind = np.where(episodes.has_last_observation, STEP, NO_TARGET)
        kind[episodes.lengths.cumsum() - 1] = np.where(episodes.terminated, TERMINAL, last_kind)
        kind[np.isnan(episodes.rewards)] = NO_TARGET
        store.frames = episodes.frames
        store.action[rows], store.reward[rows] = episodes.actions, np.nan_to_num(episodes.rewards)
        store.kind[rows] = kind
        store.heads[0], store.steps_added = store.capacity - 1, len(rows)
        return store

    def begin(self, frames: Frames, streams: Sequence[int] | np.ndarray | slice) -> None:
        """Opens an episode in `streams`, whose rows of `frames` are the first observations.

        An episode still open there is thereby truncated.
        """
        self.heads[streams] += self.n_streams
        self.write_newest(frames, streams)

    def add(
        self,
        action: np.ndarray,
        reward: np.ndarray,
        terminated: np.ndarray,
        next_frames: Frames,
        streams: np.ndarray | None = None,
    ) -> None:
        """Adds a step to each of `streams`, or to all. The arrays have a row for every stream."""
        which = slice(None) if streams is None else streams
        rows = self.heads[which] % self.capacity
        self.action[rows], self.reward[rows] = action[which], reward[which]
        self.kind[rows] = terminated[which] + STEP
        self.steps_added += len(rows)
        self.begin(next_frames, which)

    def write_newest(self, frames: Frames, streams: Sequence[int] | np.ndarray | slice) -> None:
        rows = self.heads[streams] % self.capacity
        if MASK in frames and MASK not in self.frames:
            self._add_masks()
        for name, column in self.frames.items():
            column[rows] = frames[name][streams] if name in frames else True
        self.kind[rows] = NO_STEP

    def newest(self) -> Frames:
        return self.observations(self.heads % self.capacity)

    def ends_with(self, frames: Frames) -> bool:
        """Whether these are the streams' newest observations, masks aside."""
        rows = self.heads % self.capacity
        return all(np.array_equal(self.frames[k][rows], frames[k]) for k in frames.keys() - {MASK})

    def observations(self, rows: np.ndarray) -> Frames:
        """With a history, the windows that end at `rows`. A mask is always the newest one."""
        windows = rows if self._history == 1 else self._windows(rows)
        return {
            name: column.take(rows if name == MASK else windows, axis=0)
            for name, column in self.frames.items()
        }

    def _windows(self, rows: np.ndarray) -> np.ndarray:
        steps = [rows]
        for _ in range(self._history - 1):
            before = (steps[-1] - self.n_streams) % self.capacity
            steps.append(np.where(self.kind.take(before) == NO_STEP, steps[-1], before))
        return np.stack(steps[::-1], axis=-1)

    def rows_since(self, heads: np.ndarray) -> np.ndarray:
        """Every row written since the streams stood at `heads`, some more than once."""
        span = min((self.heads - heads).max() + self.n_streams, self.capacity)
        rows = self.heads[:, None] - np.arange(0, span, self.n_streams)
        return np.maximum(rows, heads[:, None]).ravel() % self.capacity

    def fold(self, rows: np.ndarray, n: int, gamma: float) -> tuple[np.ndarray, ...]:
        """Walks up to `n` steps on from `rows`.

        Returns the discounted rewards, the discount left for bootstrapping, and the rows reached.
        """
        factor = np.array([1, 1, gamma, 0], np.float32)  # by kind
        returns, discount = np.zeros(rows.shape, np.float32), np.ones(rows.shape, np.float32)
        for _ in range(n):
            kind = self.kind.take(rows, mode="wrap")
            goes_on = kind >= STEP
            returns += discount * goes_on * self.reward.take(rows, mode="wrap")
            discount *= factor.take(kind)
            rows = rows + goes_on * self.n_streams
        return returns, discount, rows % self.capacity

    @property
    def used(self) -> int:
        """Rows from here on have never been written."""
        return min(int(self.heads.max()) + 1, self.capacity)

    def _add_masks(self) -> None:
        self.frames[MASK] = np.ones((self.capacity, self._mask_width), bool)

    def _columns(self) -> dict[str, np.ndarray]:
        return {**self.frames, "action": self.action, "reward": self.reward, "kind": self.kind}

    def get_state(self) -> dict[str, Any]:
        return {
            "columns": {name: column[: self.used] for name, column in self._columns().items()},
            "capacity": self.capacity,
            "heads": self.heads,
            "steps_added": self.steps_added,
        }

    def is_like(self, state: dict[str, Any]) -> bool:
        return (state["capacity"], len(state["heads"])) == (self.capacity, self.n_streams)

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether every row is where it was. A store of another shape lays them anew."""
        if MASK in state["columns"]:
            self._add_masks()
        self.steps_added = state["steps_added"]
        is_same = self.is_like(state)
        places = np.arange(len(state["columns"]["kind"]))
        if not is_same:
            kept = self._relaid(state)
            places[:], places[kept] = -1, np.arange(len(kept))
        # The stored columns may still be on disk, and too large to hold twice.
        for name, column in self._columns().items():
            stored = state["columns"][name]
            for rows in blocks(stored):
                is_kept = places[rows] >= 0
                column[places[rows][is_kept]] = stored[rows][is_kept]
        if is_same:
            self.heads = state["heads"]
        else:
            self.heads += len(kept)
            self.kind[self.heads] = NO_STEP
            self.steps_added = int(np.count_nonzero(self.kind[: len(kept)]))
        return is_same

    def _relaid(self, state: dict[str, Any]) -> Any:
        """The newest stored rows that fit, laid end to end and then cut into our streams."""
        old_streams = len(state["heads"])
        keep = min(state["capacity"], self.capacity) // old_streams
        rows = (state["heads"][:, None] - old_streams * np.arange(keep)[::-1]).ravel()
        rows = rows[rows >= 0] % state["capacity"]
        length = len(rows) // self.n_streams
        return rows[len(rows) % self.n_streams :].reshape(self.n_streams, length).T.ravel()
