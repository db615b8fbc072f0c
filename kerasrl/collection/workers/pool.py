"""A set of workers: asking them all at once, and replacing any that dies."""

import atexit
import pickle
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import psutil

from kerasrl.cluster.connection import connected
from kerasrl.collection.source import EnvSource
from kerasrl.collection.workers import host, processes
from kerasrl.collection.workers.host import Failure, Worker, request
from kerasrl.errors import EnvError, SettingsError

DEAD = object()  # the reply of a worker that has died
_MOST_DEATHS_IN_A_ROW = 3
_WORKER_BYTES = 40e6  # Python, NumPy and Gymnasium alone


class Pool:
    """Worker i holds the streams `shares[i]`."""

    def __init__(self, source: EnvSource, shares: Sequence[range]) -> None:
        self._name, self._shares = source.name, shares
        self._description, self._workspace = host.description(source), source.workspace
        self._workers: dict[int, Worker] = {}
        self._busy: set[int] = set()  # owing a reply, or dead
        self._deaths = [0] * len(shares)
        self._start: Callable[[int], list[Worker]] = processes.start
        undo, is_local = ExitStack(), True
        if source.vectorize == "ray":
            from kerasrl.collection.workers import actors

            self._start = actors.start
            is_local = undo.enter_context(connected(actors.wanted_address()))
        undo.callback(_dismiss, self._workers, self._busy)
        self.close = weakref.finalize(self, undo.close)
        atexit.register(self.close)  # before multiprocessing and Ray end the workers unasked
        if not is_local:
            self._workspace = self._workspace.packed(source.arguments)
        elif len(shares) * _WORKER_BYTES > psutil.virtual_memory().available:
            self.close()
            raise SettingsError(
                f"{len(shares):,} workers, one for each copy, don't fit in this machine's memory. "
                "Set a smaller n_envs."
            )

    def ask(self, requests: Mapping[int, bytes]) -> dict[int, Any]:
        """Each worker's reply, or DEAD. An error in one is raised once all have answered."""
        replies = dict.fromkeys(requests, DEAD)
        asked = [index for index in requests if index not in self._busy]
        self._busy.update(asked)
        for index in asked:
            self._workers[index].send(requests[index])
        for index in asked:
            if (pickled := self._workers[index].receive()) is not None:
                self._busy.remove(index)
                replies[index] = pickle.loads(pickled)
        for reply in replies.values():
            if isinstance(reply, Failure):
                raise reply.error()
        return replies

    def insist(self, requests: Mapping[int, bytes]) -> dict[int, Any]:
        """As `ask`, but new workers stand in for the dead, and for those not yet started."""
        replies: dict[int, Any] = {}
        while waiting := {i: one for i, one in requests.items() if replies.get(i, DEAD) is DEAD}:
            self._renew([i for i in waiting if i in self._busy or i not in self._workers])
            replies |= self.ask(waiting)
        return replies

    def note_progress(self, index: int) -> None:
        self._deaths[index] = 0

    def _renew(self, indices: list[int]) -> None:
        if not indices:
            return
        for index in self._workers.keys() & indices:
            self._workers.pop(index).kill()
            self._deaths[index] += 1
        self._busy.difference_update(indices)
        if max(self._deaths) >= _MOST_DEATHS_IN_A_ROW:
            self._deaths = [0] * len(self._shares)
            raise EnvError(
                f"A worker of {self._name} died {_MOST_DEATHS_IN_A_ROW} times without finishing a "
                "step. The environment may crash or exit, or memory may have run out."
            )
        self._workers.update(zip(indices, self._start(len(indices)), strict=True))
        opening = ("open", self._workspace, self._description)
        try:
            self.ask({index: request(*opening, self._shares[index]) for index in indices})
        except BaseException:
            for index in indices:
                self._workers.pop(index).kill()
            raise


def _dismiss(workers: dict[int, Worker], busy: set[int]) -> None:
    """Gives the environments a moment to close."""
    idle = [worker for index, worker in workers.items() if index not in busy]
    deadline = time.monotonic() + host.CLOSING_SECONDS
    try:
        for worker in idle:
            worker.send(request("close"))
        for worker in idle:
            worker.receive(max(0.01, deadline - time.monotonic()))
    finally:
        while workers:
            workers.popitem()[1].kill()
