"""Trains the pretrained agents, and writes the table of their scores in docs/pretrained.md.

Names on the command line limit it to those configs.
"""

import math
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

import kerasrl
from kerasrl.settings import shipped

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs/pretrained.md"
EPISODES, MORE_STEPS = 300, 20_000
# A trained agent has more to lose from large updates than to gain.
SLOWING = 10


def train(name: str) -> None:
    """Seed 0, at the best of ten evaluations."""
    agent = kerasrl.build(name, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        best = Path(folder, "best.h5")
        judge = kerasrl.callbacks.Evaluation(agent.planned_steps // 10, episodes=50)
        agent.fit(
            agent.planned_steps, callbacks=[judge, kerasrl.callbacks.KeepBest(best)], verbose=0
        )
        rate = agent.network.descent.rate / SLOWING
        agent = kerasrl.load(best, learning_rate=rate, learning_rate_schedule="constant")
    # With one set of weights in place of three, the file is a third smaller.
    for network in getattr(agent, "networks", [agent.network]):
        network.start_again_from(network.average.numpy(), network.descent.get_state())
    agent.planned_steps = agent.steps
    agent.save(HERE / f"agents/{name}.h5", replay=False)


def table_row(name: str) -> str:
    agent = kerasrl.load(name)
    steps, result = agent.steps, agent.evaluate(EPISODES, seed=1)
    agent.fit(MORE_STEPS, verbose=0)
    later = agent.evaluate(EPISODES, seed=1).mean_return
    # Four standard errors of the difference between this mean and one of 100 other episodes. The
    # hundredth is for failures too rare to have been seen.
    doubt = (
        4 * result.std_return * math.sqrt(1 / 100 + 1 / EPISODES) + abs(result.mean_return) / 100
    )
    digits = 0 if abs(result.mean_return) >= 20 else 1
    figures = (result.mean_return - doubt, result.mean_return, result.std_return, later)
    return f"| `{name}` | {steps:,} | {' | '.join(f'{x:.{digits}f}' for x in figures)} |"


def make(name: str) -> str:
    train(name)
    return table_row(name)


if __name__ == "__main__":
    # Pong's network alone would take most of the 10 MB that the agents may have.
    names = sys.argv[1:] or [name for name in shipped.configs() if not name.startswith("pong/")]
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a core for each
    with multiprocessing.get_context("spawn").Pool() as pool:
        for row in pool.imap_unordered(make, names):
            print(row, flush=True)
            head, table = PAGE.read_text(encoding="utf-8").split("---|\n")
            rows = {re.findall("`(.+)`", line)[0]: line for line in [*table.splitlines(), row]}
            table = "".join(f"{rows[name]}\n" for name in sorted(rows))
            PAGE.write_text(f"{head}---|\n{table}", encoding="utf-8")
