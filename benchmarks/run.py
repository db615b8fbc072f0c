"""Runs the workloads, one process at a time, and writes the tables and plot in the docs."""

import argparse
import dataclasses
import json
import subprocess
import sys
from pathlib import Path

from benchmarks import comparison
from benchmarks.comparison import OURS, SECTIONS, Results
from benchmarks.translation import for_peers
from benchmarks.workloads import TIME_LIMIT, WORKLOADS, Job


def measure(job: Job, peer_python: str) -> dict[str, float]:
    python, module = (sys.executable, "ours") if job.side == OURS else (peer_python, "peer")
    command = [python, "-m", f"benchmarks.{module}", json.dumps(dataclasses.asdict(job))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{job.key} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def jobs(args: argparse.Namespace) -> list[Job]:
    """A seed at a time, so that a machine that drifts slows every side alike."""
    found = {}
    for seed in args.seeds:
        for section in (SECTIONS[name] for name in args.sections):
            for name in (x for x in section.workloads if x in args.workloads):
                for side, settings in section.columns:
                    ours = for_peers(WORKLOADS[name].config) if settings == "ours" else {}
                    job = Job(side, name, settings, seed, args.limit, ours)
                    found[job.key] = job
    return list(found.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="the Python that has the peers")
    parser.add_argument("--sections", nargs="*", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103, 104, 105])
    parser.add_argument("--limit", type=float, default=TIME_LIMIT, help="seconds for one run")
    parser.add_argument("--results", type=Path, default=Path("runs/benchmarks.json"))
    parser.add_argument("--keep", choices=["peers", "all"], help="results to use again")
    args = parser.parse_args()

    results: Results = {}
    if args.keep and args.results.exists():
        results = json.loads(args.results.read_text())
    args.results.parent.mkdir(parents=True, exist_ok=True)
    for job in jobs(args):
        if job.key not in results or (job.side == OURS and args.keep != "all"):
            results[job.key] = measure(job, args.peer_python)
            args.results.write_text(json.dumps(results, indent=1))
            print(job.key, results[job.key], file=sys.stderr, flush=True)
    comparison.publish(results)


if __name__ == "__main__":
    main()
