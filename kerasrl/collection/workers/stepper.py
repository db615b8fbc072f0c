"""Steps environments in workers, with the same results and stored state as in this process."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import Frames, concatenate_frames, select
from kerasrl.collection.stepper import Step, Stepper
from kerasrl.collection.workers.host import request
from kerasrl.collection.workers.pool import DEAD, Pool

_UNKNOWN_COPY = {"actions": None}


class WorkerStepper(Stepper):
    """A worker for each copy. A native vector form is one object, and so lives in one worker."""

    def __init__(self, source: EnvSource, n: int) -> None:
        super().__init__(source.name, n, source.observation_space, source.action_space)
        self.holders = []
        self._is_native = source.is_native(n)
        self._shares = [range(n)] if self._is_native else [range(s, s + 1) for s in range(n)]
        self._pool = Pool(source, self._shares)
        self._retired: set[int] = set()

    def reset(self, seed: int) -> None:
        self._begin(seed)
        self._see(self._pool.insist(self._for_all(request("reset", seed))))

    def _begin(self, seed: int) -> None:
        self._retired.clear()
        self._spare_seeds = np.random.default_rng(seed)

    def _for_all(self, one: bytes) -> dict[int, bytes]:
        return dict.fromkeys(range(len(self._shares)), one)

    def _see(self, frames: Mapping[int, Frames]) -> None:
        self.frames = concatenate_frames([frames[index] for index in range(len(self._shares))])

    def retire(self, stream: int) -> None:
        self._retired.add(stream)

    def step(self, actions: np.ndarray) -> Step:
        requests = {}
        for index, share in enumerate(self._shares):
            retired = [stream - share.start for stream in share if stream in self._retired]
            requests[index] = request("step", actions[share.start : share.stop], retired)
        replies = self._pool.ask(requests)
        dead = [index for index, reply in replies.items() if reply is DEAD]
        for index in replies.keys() - dead:
            self._pool.note_progress(index)
        if dead:
            replies |= self._replace(dead)
        self._see({index: frames for index, (_, frames) in replies.items()})
        return self._joined([step for step, _ in replies.values()])

    def _replace(self, dead: list[int]) -> dict[int, tuple[Step, Frames]]:
        """What became of the action is unknown, so these streams make no transition."""
        restart = request("reset", int(self._spare_seeds.integers(2**62)))
        replies = {}
        for index, frames in self._pool.insist(dict.fromkeys(dead, restart)).items():
            n = len(self._shares[index])
            nothing = np.zeros(n), np.zeros(n, bool), frames
            step = Step(*nothing, began=range(n), stepped=np.arange(0), lost=range(n))
            replies[index] = step, frames
        warnings.warn(
            f"A worker of {self.name} died, and was replaced. Its episode ends as truncated.",
            stacklevel=2,
        )
        return replies

    def _joined(self, steps: list[Step]) -> Step:
        pairs = list(zip(self._shares, steps, strict=True))
        ended, began, lost = (
            [share[stream] for share, step in pairs for stream in getattr(step, name)]
            for name in ("ended", "began", "lost")
        )
        stepped = None
        if any(step.stepped is not None for step in steps):
            parts = [s if step.stepped is None else s.start + step.stepped for s, step in pairs]
            stepped = np.concatenate(parts).astype(np.int64)
        return Step(
            np.concatenate([step.reward for step in steps]),
            np.concatenate([step.terminated for step in steps]),
            concatenate_frames([step.next_frames for step in steps]),
            ended,
            began,
            stepped,
            lost,
        )

    def get_state(self) -> dict[str, Any]:
        states = self._pool.ask(self._for_all(request("get_state"))).values()
        if self._is_native:
            return next((state for state in states if state is not DEAD), {})
        copies = [_UNKNOWN_COPY if state is DEAD else state["copies"][0] for state in states]
        return {"frames": self.frames, "copies": copies}

    def set_state(self, state: dict[str, Any], seed: int) -> Sequence[int]:
        self._begin(seed)
        replies = self._pool.insist(
            {
                index: request("set_state", self._part(state, index), seed)
                for index in range(len(self._shares))
            }
        )
        self._see({index: frames for index, (_, frames) in replies.items()})
        return sorted(self._shares[i][s] for i, (lost, _) in replies.items() for s in lost)

    def _part(self, state: dict[str, Any], index: int) -> dict[str, Any]:
        if self._is_native:
            return state
        if len(state.get("copies", ())) != self.n:
            return {}
        frames = select(state["frames"], [index])
        return {"frames": frames, "copies": [state["copies"][index]]}

    def close(self) -> None:
        self._pool.close()
