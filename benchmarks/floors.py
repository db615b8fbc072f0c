"""Where each workload's time goes, beside what its environment steps and matrix products need."""

import multiprocessing
import statistics
import time
import timeit
from collections import defaultdict
from typing import Any

import numpy as np

import kerasrl
from benchmarks.comparison import SECTIONS
from benchmarks.judge import Judge
from benchmarks.ours import Judged
from benchmarks.page import write_table
from benchmarks.workloads import STEP_BUDGET, WORKLOADS
from kerasrl.agents.fused import FusedUpdate

PASSES = 4  # a sample goes forward, back twice over, and forward again for its target


def watch(owner: Any, method: str, seconds: list[float]) -> None:
    function = getattr(owner, method)

    def timed(*args: Any) -> Any:
        start = time.perf_counter()
        result = function(*args)
        seconds.append(time.perf_counter() - start)
        return result

    setattr(owner, method, timed)


def flops_a_second() -> float:
    matrix = np.ones((512, 512), np.float32)
    return 2 * 512**3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=200))


def row(name: str) -> list[str]:
    spent: dict[str, list[float]] = defaultdict(list)
    watch(FusedUpdate, "_call", spent["calls"])
    judge, start = Judge(WORKLOADS[name]), time.perf_counter()
    agent = kerasrl.build(WORKLOADS[name].config, seed=101)
    building = time.perf_counter() - start
    watch(agent.collector, "step", spent["steps"])
    watch(agent, "_choose", spent["acting"])
    agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)

    # The first call holds the second, and the two trace and compile.
    _, first, *calls = spent["calls"]
    usual = statistics.median(calls)
    stepping = sum(spent["steps"])
    parts = [building, first - usual, sum(calls) + usual, stepping, sum(spent["acting"])]
    weights = sum(x.graph.flat.size for x in getattr(agent, "networks", [agent.network]))
    flops = 2 * PASSES * weights * agent.settings.batch_size * agent.updates
    total = judge.result["seconds"]
    figures = [total, *parts, total - sum(parts), stepping + flops / flops_a_second()]
    return [f"`{name}`", *(f"{seconds:.2f}" for seconds in figures)]


if __name__ == "__main__":
    head = ["Workload", "Seconds", "Building", "Compiling", "Updates", "Environments", "Acting"]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(row, SECTIONS["solved"].workloads, chunksize=1)
    write_table("floors", [*head, "The rest", "Floor"], rows)
