"""kerasrl node"""

from contextlib import closing
from typing import Annotated

import typer

from kerasrl.cluster.node import LOOPBACK, Node


def node(
    ip: Annotated[
        str, typer.Option(metavar="ADDRESS", help="This machine's, as other nodes reach it.")
    ] = LOOPBACK,
    join: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="The head; without it, be the head.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65_535, metavar="N", help="The head's.")] = 6379,
    cpus: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Cores to offer; all if unset.")
    ] = None,
) -> None:
    """Run a node of a Ray cluster, until Ctrl-C."""
    with closing(Node(join=join, ip=ip, port=port, cpus=cpus)) as running:
        print(f"Running as a node of the cluster at {running.address}", flush=True)
        running.wait()
