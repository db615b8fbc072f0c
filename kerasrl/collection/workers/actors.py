"""Workers that are Ray actors."""

import os
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError

from kerasrl.collection.workers.host import Host, Worker
from kerasrl.errors import ClusterError

# A simulator may do little but wait, so an actor reserves no core. They are spread over the nodes.
_Actor: Any = ray.remote(num_cpus=0, scheduling_strategy="SPREAD")(Host)


class ActorWorker:
    def __init__(self) -> None:
        self._actor = _Actor.remote()
        self._driver = ray.get_runtime_context().get_worker_id()

    @property
    def _is_reachable(self) -> bool:
        """After the user's own `ray.shutdown`, a call would start a new Ray, with its defaults."""
        return ray.is_initialized() and ray.get_runtime_context().get_worker_id() == self._driver

    def send(self, request: bytes) -> None:
        self._reply = self._actor.serve.remote(request) if self._is_reachable else None

    def receive(self, timeout: float | None = None) -> bytes | None:
        try:
            return None if self._reply is None else ray.get(self._reply, timeout=timeout)
        except (RayActorError, GetTimeoutError):
            return None

    def kill(self) -> None:
        if self._is_reachable:
            ray.kill(self._actor)


def wanted_address() -> str | None:
    return None if ray.is_initialized() else os.environ.get("RAY_ADDRESS") or None


def start(n: int) -> list[Worker]:
    if not ray.is_initialized():
        raise ClusterError("Ray was shut down under this agent. `agent.close()` lets it go on.")
    return [ActorWorker() for _ in range(n)]
