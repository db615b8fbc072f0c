"""A Ray node of our own. Nothing else in kerasrl starts Ray."""

import ipaddress
import os
import socket
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from kerasrl.errors import ClusterError, how_to_install

LOOPBACK = "127.0.0.1"
_START_SECONDS = 120
# Ray's sockets lie some 70 characters below its folder, and their paths can't pass 103.
_LONGEST_TEMPORARY_FOLDER = 20
_QUIET = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    # Despite its name: with this, no process looks for its address by a socket toward 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def require(purpose: str, *packages: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise ClusterError(f"{purpose} needs {' and '.join(missing)}.{how_to_install('ray')}")


def check_answers(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise ClusterError(
            f"A cluster's address is HOST:PORT, as in 10.0.0.5:6379, not {address!r}."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise ClusterError(f"No Ray cluster answers at {address}: {error}.") from None


class Node:
    """A new cluster's head, or with `join` one more node. It never outlives this process.

    On the loopback address, Ray's servers listen there alone. With a `token` the node is private,
    and the user's Ray variables don't apply. Without one, Ray finds it in its usual places.
    """

    def __init__(
        self,
        *,
        token: str | None = None,
        join: str | None = None,
        ip: str = LOOPBACK,
        port: int = 0,
        cpus: int | None = None,
    ) -> None:
        require("A Ray node", "ray")
        _check_is_ours(ip)
        # Ports that the system picks let several nodes share a machine.
        arguments = ["--min-worker-port=0", "--max-worker-port=0"]
        if cpus is not None:
            arguments.append(f"--num-cpus={cpus}")
        if join is None:
            arguments += ["--head", f"--port={port}", "--include-dashboard=false", "--no-monitor"]
        else:
            check_answers(join)
            arguments.append(f"--address={join}")
        parent = tempfile.gettempdir()
        is_short = len(parent) <= _LONGEST_TEMPORARY_FOLDER
        self._folder = Path(tempfile.mkdtemp(prefix="ray-", dir=parent if is_short else "/tmp"))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        python = [sys.executable, "-P", "-m"]
        supervisor = [*python, "kerasrl.cluster.supervisor", str(self._folder)]
        start = [*python, "kerasrl.cluster.guarded_start", ip, f"--temp-dir={self._folder}"]
        # In a session of its own, Ctrl-C leaves it up while training saves.
        self._process = subprocess.Popen(
            [*supervisor, *start, *arguments],
            env=_variables(token),
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        try:
            self.address = self._await_address()
        except BaseException:
            self.close()
            raise

    def _await_address(self) -> str:
        written = self._folder / "ray_current_cluster"
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            if written.exists() and (address := written.read_text()):
                return address
            time.sleep(0.05)
        raise ClusterError(f"Ray didn't start. Its last words:\n{self._last_words()}")

    def _last_words(self) -> str:
        self._log.seek(0)
        return "\n".join(self._log.read().decode(errors="replace").strip().splitlines()[-6:])

    def wait(self) -> None:
        """Returns only by raising, when the node has failed."""
        self._process.wait()
        raise ClusterError(f"The Ray node has stopped. Its last words:\n{self._last_words()}")

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()
        self._log.close()


def _check_is_ours(ip: str) -> None:
    try:
        address = ipaddress.ip_address(ip)
        if address.is_unspecified:
            raise ValueError("other nodes can't call it")
        with socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET) as probe:
            probe.bind((ip, 0))
    except (ValueError, OSError) as error:
        raise ClusterError(f"{ip} isn't an IP address of this machine: {error}.") from None
    if address.is_loopback and ip not in (LOOPBACK, "::1"):
        raise ClusterError(f"On {ip} Ray would listen to the whole network. Use {LOOPBACK}.")


def _variables(token: str | None) -> dict[str, str]:
    variables = dict(os.environ)
    if token is not None:
        variables = {name: x for name, x in variables.items() if not name.startswith("RAY_")}
        variables["RAY_AUTH_TOKEN"] = token
    # The node must find the kerasrl that we run, installed or not.
    home = str(Path(__file__).parents[2])
    if not home.endswith("-packages"):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.getenv("PYTHONPATH")]))
    return variables | _QUIET
