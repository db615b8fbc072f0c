"""The steps that an on-policy agent has taken since it last learnt."""

from typing import Any, NamedTuple

import numpy as np

from kerasrl.replay.store import NO_STEP, STEP, Store


class Span(NamedTuple):
    """Rows of a store in order of time, [rows, streams]. Each stream's last is no step."""

    rows: np.ndarray
    is_step: np.ndarray
    goes_on: np.ndarray  # a step that didn't terminate its episode

    @classmethod
    def between(cls, store: Store, starts: np.ndarray, ends: np.ndarray) -> Span:
        """`starts` and `ends` count rows as `store.heads` does. Short streams repeat their end."""
        offsets = np.arange(0, (ends - starts).max() + 1, store.n_streams)
        places = np.minimum(starts + offsets[:, None], ends)
        rows = places % store.capacity
        kind = np.where(places < ends, store.kind[rows], NO_STEP)
        return cls(rows, kind >= STEP, kind == STEP)


class Rollout:
    def __init__(self, store: Store, history: int, longest_wait: int) -> None:
        """An episode's steps wait for its end until they are more than `longest_wait`."""
        self.store, self._longest_wait = store, longest_wait
        self._room = store.capacity - (history + 1) * store.n_streams
        self._learnt_to = np.arange(store.n_streams)

    @staticmethod
    def capacity(steps: int, n_streams: int, history: int, longest_wait: int) -> int:
        """At worst, each step is an episode, and brings two observations."""
        return n_streams * (2 * steps + longest_wait + history + 3)

    def take(self) -> Span:
        """What there is to learn from. It is given once."""
        store, ends = self.store, self.store.heads.copy()
        starts = np.maximum(self._learnt_to, ends - self._room)
        if self._longest_wait:
            span = Span.between(store, starts, ends)
            places = starts + store.n_streams * np.arange(len(span.rows))[:, None]
            last_ends = np.where(~span.is_step & (places < ends), places, starts).max(axis=0)
            may_wait = ends - last_ends <= self._longest_wait * store.n_streams
            ends = np.where(may_wait, last_ends, ends)
        self._learnt_to = ends
        return Span.between(store, starts, ends)

    def get_state(self) -> dict[str, Any]:
        return {"store": self.store.get_state(), "learnt_to": self._learnt_to}

    def set_state(self, state: dict[str, Any] | None) -> bool:
        """Returns whether it could. Steps that were laid out for other settings are dropped."""
        if state is None or not self.store.is_like(state["store"]):
            return False
        self._learnt_to = state["learnt_to"]
        return self.store.set_state(state["store"])
