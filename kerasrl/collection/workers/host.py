"""What runs in a worker: an ordinary stepper for some of the streams.

Requests and replies are pickled here, so that both kinds of worker carry the same bytes.
"""

import pickle
import shutil
import tempfile
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple, Protocol

import cloudpickle
import gymnasium as gym
import numpy as np

from kerasrl.cluster.workspace import Workspace
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import Frames
from kerasrl.collection.stepper import Step
from kerasrl.errors import EnvError

CLOSING_SECONDS = 5.0


class Worker(Protocol):
    """A process with a `Host` in it. Each `send` is followed by one `receive`."""

    def send(self, request: bytes) -> None: ...

    def receive(self, timeout: float | None = None) -> bytes | None:
        """None if the worker has died, or the time has run out."""

    def kill(self) -> None: ...


class WorkerTraceback(Exception):
    """Stands as the cause of an error from a worker, to show where it was raised."""


class Failure(NamedTuple):
    pickled: bytes
    trace: str

    @classmethod
    def of(cls, error: Exception) -> Failure:
        pickled = b""
        with suppress(Exception):
            pickled = cloudpickle.dumps(error)
        return cls(pickled, "".join(traceback.format_exception(error)).rstrip())

    def error(self) -> Exception:
        try:
            error: Exception = pickle.loads(self.pickled)
        except Exception:  # not every error can be rebuilt from its arguments
            error = RuntimeError(self.trace.splitlines()[-1])
        error.__cause__ = WorkerTraceback(f"\n{self.trace}")
        return error


def request(method: str, *arguments: Any) -> bytes:
    return pickle.dumps((method, arguments))


def description(source: EnvSource) -> bytes:
    """How to make the environment. It is opened only once the user's modules can be imported."""
    try:
        return cloudpickle.dumps((source.recipe, source.registration, source.arguments))
    except Exception as error:
        raise EnvError(
            f"{source.name} can't be sent to a worker: {error}. Make what can't be pickled "
            "inside the environment, or inside the function that makes it."
        ) from error


class Host:
    def __init__(self) -> None:
        self._source: EnvSource | None = None
        self._spare = Path(tempfile.gettempdir()) / f"kerasrl-{token_hex(8)}"

    def serve(self, request: bytes) -> bytes:
        try:
            method, arguments = pickle.loads(request)
            return pickle.dumps(getattr(self, method)(*arguments))
        except Exception as error:
            return pickle.dumps(Failure.of(error))

    def open(self, workspace: Workspace, description: bytes, streams: range) -> None:
        workspace.enter(self._spare, None)
        recipe, registration, arguments = pickle.loads(description)
        if registration:
            gym.registry.setdefault(registration.id, registration)
        self._source = EnvSource(recipe, *workspace.enter(self._spare, arguments))
        self._stepper = self._source.stepper(len(streams), streams.start)

    def reset(self, seed: int) -> Frames:
        self._stepper.reset(seed)
        return self._stepper.frames

    def step(self, actions: np.ndarray, retired: Sequence[int]) -> tuple[Step, Frames]:
        for stream in retired:
            self._stepper.retire(stream)
        return self._stepper.step(actions), self._stepper.frames

    def get_state(self) -> dict[str, Any]:
        return self._stepper.get_state()

    def set_state(self, state: dict[str, Any], seed: int) -> tuple[Sequence[int], Frames]:
        return self._stepper.set_state(state, seed), self._stepper.frames

    def close(self) -> None:
        shutil.rmtree(self._spare, ignore_errors=True)
        if self._source:
            self._source.close()
