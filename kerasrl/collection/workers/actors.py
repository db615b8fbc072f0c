"""Workers that are Ray actors.

A call through Ray costs several times what a socket does. So an actor on the learner's machine,
whose cores it shares, is served over a Unix socket in a private folder. Others get Ray's calls.
"""

import os
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError

from kerasrl.collection.workers.host import Host, Worker
from kerasrl.errors import ClusterError

_POLL_SECONDS = 0.5


class Simulator(Host):
    def dial(self, address: str) -> bool:
        try:
            self._line = Client(address)
        except OSError:
            return False
        return True

    def serve_line(self) -> None:
        with suppress(OSError, EOFError):
            while True:
                self._line.send_bytes(self.serve(self._line.recv_bytes()))


# A simulator may do little but wait, so an actor reserves no core. They are spread over the nodes.
_Actor: Any = ray.remote(num_cpus=0, scheduling_strategy="SPREAD")(Simulator)


class ActorWorker:
    def __init__(self) -> None:
        self._actor = _Actor.remote()
        self._driver = ray.get_runtime_context().get_worker_id()
        self._line: Connection | None = None

    def try_line(self) -> None:
        with suppress(OSError, RayActorError), tempfile.TemporaryDirectory() as folder:
            address = str(Path(folder) / "line")
            with Listener(address) as listener:
                if ray.get(self._actor.dial.remote(address)):
                    self._line = listener.accept()
                    self._reply = self._actor.serve_line.remote()

    @property
    def _is_reachable(self) -> bool:
        """After the user's own `ray.shutdown`, a call would start a new Ray, with its defaults."""
        return ray.is_initialized() and ray.get_runtime_context().get_worker_id() == self._driver

    def send(self, request: bytes) -> None:
        if self._line is None:
            self._reply = self._actor.serve.remote(request) if self._is_reachable else None
        else:
            with suppress(OSError):  # `receive` reports a death
                self._line.send_bytes(request)

    def receive(self, timeout: float | None = None) -> bytes | None:
        with suppress(OSError, EOFError, RayActorError, GetTimeoutError):
            if self._line is None:
                return None if self._reply is None else ray.get(self._reply, timeout=timeout)
            deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
            # A child of a dead actor may be holding the line open.
            while not self._line.poll(_POLL_SECONDS):
                has_ended = not self._is_reachable or ray.wait([self._reply], timeout=0)[0]
                if has_ended or time.monotonic() > deadline:
                    return None
            return self._line.recv_bytes()
        return None

    def kill(self) -> None:
        if self._line is not None:
            self._line.close()
        if self._is_reachable:
            ray.kill(self._actor)


def wanted_address() -> str | None:
    return None if ray.is_initialized() else os.environ.get("RAY_ADDRESS") or None


def start(n: int) -> list[Worker]:
    if not ray.is_initialized():
        raise ClusterError("Ray was shut down under this agent. `agent.close()` lets it go on.")
    workers = [ActorWorker() for _ in range(n)]
    for worker in workers:
        worker.try_line()
    return [*workers]
