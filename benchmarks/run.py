"""Runs the workloads, one process at a time, and prints the comparison as a Markdown table."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.workloads import WORKLOADS, TimeToSolved

OURS, PEERS = "kerasrl", ("stable_baselines3", "sbx")
Results = dict[str, dict[str, float]]


def measure(side: str, workload: str, seed: int, peer_python: str) -> dict[str, float]:
    if side == OURS:
        command = [sys.executable, "-m", "benchmarks.ours", workload, str(seed)]
    else:
        command = [peer_python, "-m", "benchmarks.peer", side, workload, str(seed)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{side} failed on {workload}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def table_row(results: Results, workload: str, seeds: list[int]) -> str:
    def median(side: str, field: str) -> float:
        return statistics.median(results[f"{side} {workload} {seed}"][field] for seed in seeds)

    sides = (*PEERS, OURS)
    if isinstance(WORKLOADS[workload], TimeToSolved):
        speeds = [1 / median(side, "seconds") for side in sides]
        cells = [f"{median(s, 'seconds'):.1f} s, {median(s, 'steps'):,.0f} steps" for s in sides]
    else:
        speeds = [median(side, "steps_per_second") for side in sides]
        cells = [f"{speed:,.0f} steps/s" for speed in speeds]
    return f"| `{workload}` | {' | '.join(cells)} | {speeds[-1] / max(speeds[:-1]):.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="the Python that has the peers")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103, 104, 105])
    parser.add_argument("--results", type=Path, default=Path("runs/benchmarks.json"))
    parser.add_argument("--keep-peers", action="store_true", help="reuse the peers' results")
    args = parser.parse_args()

    results: Results = {}
    if args.keep_peers and args.results.exists():
        results = json.loads(args.results.read_text())
    args.results.parent.mkdir(parents=True, exist_ok=True)
    for side in (*PEERS, OURS):
        for workload in args.workloads:
            for seed in args.seeds:
                key = f"{side} {workload} {seed}"
                if side == OURS or key not in results:
                    results[key] = measure(side, workload, seed, args.peer_python)
                    args.results.write_text(json.dumps(results, indent=1))
                    print(key, results[key], file=sys.stderr)

    print("| Workload | Stable-Baselines3 | SBX | kerasrl | Ahead of the faster |")
    print("|---|---|---|---|---|")
    for workload in args.workloads:
        print(table_row(results, workload, args.seeds))


if __name__ == "__main__":
    main()
