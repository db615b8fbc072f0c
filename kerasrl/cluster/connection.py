"""This process's one connection to Ray, shared by all who need it, and ended by the last."""

import importlib
import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from unittest import mock

from kerasrl.cluster.node import Node, check_answers
from kerasrl.errors import ClusterError


@contextmanager
def variables(values: Mapping[str, str]) -> Iterator[None]:
    """Sets environment variables. Afterwards all are as they were, whoever changed them."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: x for name, x in before.items() if os.environ.get(name) != x})


class _Connection:
    def __init__(self) -> None:
        self.users = 0
        self.address: str | None = None
        self.undo = ExitStack()


_ours = _Connection()


@contextmanager
def connected(address: str | None = None) -> Iterator[bool]:
    """Joins the cluster at `address`, or starts a private Ray. Gives whether it is private.

    A process can have only one Ray. If the user has connected it already, that one is used, and
    left running.
    """
    import ray

    if ray.is_initialized():
        current = ray.get_runtime_context().gcs_address
        if address not in (None, current, _ours.address):
            raise ClusterError(f"This process is connected to the Ray at {current}, not {address}.")
        if not _ours.users:
            yield False
            return
    else:
        with ExitStack() as undo:
            _connect(address, undo)
            _ours.address, _ours.undo = address, undo.pop_all()
    _ours.users += 1
    try:
        yield _ours.address is None
    finally:
        _ours.users -= 1
        if not _ours.users:
            _ours.undo.close()


def _connect(address: str | None, undo: ExitStack) -> None:
    import ray
    from ray._private import ray_constants

    secret = {}
    if address is None:
        token = secrets.token_hex(32)
        secret = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
        address = undo.enter_context(closing(Node(token=token))).address
    else:
        check_answers(address)
    undo.callback(_reread_token)
    undo.callback(ray.shutdown)
    with (
        variables(secret),
        _own_handlers(),
        # Given a loopback address, Ray would look for another by a socket toward 8.8.8.8.
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, it would upload the working folder and install the project again.
        mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
    ):
        _reread_token()
        try:
            ray.init(address, logging_level=logging.ERROR)
        except ray.exceptions.AuthenticationError:
            raise ClusterError(
                f"The cluster at {address} wants its token. Put it in ~/.ray/auth_token, or in "
                "RAY_AUTH_TOKEN."
            ) from None
        except ConnectionError as error:
            raise ClusterError(
                f"Can't join the cluster at {address}. Is this machine one of its nodes, and has "
                f"it the cluster's token? Ray says: {error.__cause__ or error}"
            ) from None


def _reread_token() -> None:
    """Ray reads its variables once in a process, and would keep them for the next cluster."""
    core = importlib.import_module("ray._raylet")
    core.Config.initialize("")
    core.AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _own_handlers() -> Iterator[None]:
    """Ray takes over SIGTERM, which would end training before it has saved."""
    handler, hook = signal.getsignal(signal.SIGTERM), sys.excepthook
    try:
        yield
    finally:
        sys.excepthook = hook
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
