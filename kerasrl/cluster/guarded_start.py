"""`ray start`, without the parts that reach outside the cluster or open more ports.

It takes the node's IP address, and then `ray start`'s own arguments.
"""

import subprocess
import sys
from typing import Any


def _replace(owner: Any, name: str, value: Any) -> None:
    """A Ray that has moved the name must fail to start, and not start unguarded."""
    getattr(owner, name)
    setattr(owner, name, value)


def _without_agent(start_process: Any) -> Any:
    """The dashboard's agent takes seconds to start, and the raylet gives up on a slow one.

    The raylet must have some process in its place. A port of -1 says that nothing listens.
    """
    idle = subprocess.list2cmdline([sys.executable, "-Ic", "import sys; sys.stdin.read()"])
    ports = ("metrics-agent-port", "metrics_export_port", "dashboard_agent_listen_port")
    last_words = [f"--dashboard_agent_command={idle}", *(f"--{port}=-1" for port in ports)]

    def start(command: list[str], kind: str, **options: Any) -> Any:
        return start_process(command + last_words * (kind == "raylet"), kind, **options)

    return start


def _guard(ip: str) -> None:
    import ray
    from ray._private import accelerators, node, ray_constants, services

    # The dashboard's process asks the clouds' metadata addresses which cloud this is, even with
    # the dashboard and usage statistics both turned off.
    _replace(node.Node, "start_api_server", lambda *_, **__: None)
    _replace(services, "start_ray_process", _without_agent(services.start_ray_process))
    # The detection of accelerators asks them too, on finding a TPU.
    _replace(accelerators, "get_all_accelerator_resource_names", set)
    # Ray would find the node's address, even for "127.0.0.1", by a socket toward 8.8.8.8.
    for owner in (services, ray.util):
        _replace(owner, "get_node_ip_address", lambda *_: ip)
    # The variable that keeps the node's other processes from that would also forbid joining.
    _replace(ray_constants, "ENABLE_RAY_CLUSTER", True)

    from ray.scripts import scripts

    _replace(scripts, "get_ray_client_dependency_error", lambda: "Ray Client opens a port.")


def main(ip: str, *arguments: str) -> None:
    _guard(ip)
    from ray.scripts import scripts

    scripts.start(["--block", f"--node-ip-address={ip}", *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
