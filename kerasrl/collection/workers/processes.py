"""Workers that are local processes, on Gymnasium's asynchronous vector environment."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import ModuleType
from typing import Any

import gymnasium as gym
from gymnasium.vector import AsyncVectorEnv
from gymnasium.vector.utils import clear_mpi_env_vars

from kerasrl.collection.workers.host import CLOSING_SECONDS, Host, Worker
from kerasrl.errors import EnvError

_POLL_SECONDS = 0.5


class _Shell(gym.Env[Any, Any]):
    """Gymnasium runs environments, so this is one, with a `Host` inside."""

    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self) -> None:
        self._host = Host()
        self.serve = self._host.serve

    def close(self) -> None:
        self._host.close()


def _detached_shell(owner: int) -> _Shell:
    """Gymnasium also makes one in the owner's process, to see its spaces."""
    if os.getpid() != owner:
        multiprocessing.current_process().daemon = False  # a simulator may start processes too
        if hasattr(os, "setsid"):
            os.setsid()  # Ctrl-C is the owner's, who needs the workers' state to save
        threading.Thread(target=_follow_owner, daemon=True).start()
    return _Shell()


def _follow_owner() -> None:
    """Ends a worker that is stuck in a step when its owner is killed."""
    owner = multiprocessing.parent_process()
    assert owner
    owner.join()
    time.sleep(CLOSING_SECONDS)
    _kill_group(os.getpid())
    os._exit(1)


def _kill_group(leader: int) -> None:
    """A worker's group holds whatever its simulator has started."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


class ProcessWorker:
    """A vector environment for each worker, since one can't go on when any of its own has died."""

    def __init__(self) -> None:
        owner = os.getpid()
        # A fork would inherit TensorFlow, with its threads' locks held.
        self._vector: Any = AsyncVectorEnv(
            [lambda: _detached_shell(owner)], shared_memory=False, context="spawn"
        )
        self._process: Any = self._vector.processes[0]
        self._pipe = self._vector.parent_pipes[0]

    def send(self, request: bytes) -> None:
        with suppress(OSError):  # `receive` reports a death
            self._vector.call_async("serve", request)

    def receive(self, timeout: float | None = None) -> bytes | None:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with suppress(OSError, EOFError):
            # A child of a dead worker may be holding the pipe open.
            while not self._pipe.poll(_POLL_SECONDS):
                if not self._process.is_alive() or time.monotonic() > deadline:
                    return None
            return self._vector.call_wait()[0]
        return None

    def kill(self) -> None:
        if not self._vector.closed:
            self._vector.closed = True  # its own `close` expects an answer
            _kill_group(self._process.pid)
            self._process.kill()
            self._process.join()
            self._pipe.close()


def start(n: int) -> list[Worker]:
    # Python would run the user's script again in each worker, training and TensorFlow included.
    # What the environment needs of it is sent by value.
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        # Gymnasium hides MPI's variables for each start, which threads would race over.
        with clear_mpi_env_vars(), ThreadPoolExecutor(os.cpu_count()) as pool:
            starting = [pool.submit(ProcessWorker) for _ in range(n)]
    finally:
        sys.modules["__main__"] = script
    try:
        return [future.result() for future in starting]
    except (OSError, EOFError) as error:
        raise EnvError(f"Can't start {n} worker processes: {error!r}.") from error
