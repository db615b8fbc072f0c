"""Time to backtest and to write the report: python -m benchmarks.backtests."""

import tempfile
import time
from pathlib import Path

import kerasrl
from kerasrl.experiments.backtests import report


def main() -> None:
    market = kerasrl.MarkovMarket()
    for config in ("trading/dqn", "portfolio/ppo"):
        agent = kerasrl.build(config, seed=0)
        agent.fit(10_000, verbose=0)
        for bars in (15_000, 150_000):
            assets = {f"synthetic {x}": market.sample(bars, seed) for seed, x in enumerate("ABC")}
            prices = assets if config.startswith("portfolio") else assets["synthetic A"]
            began = time.perf_counter()
            result = kerasrl.backtest(agent, prices, split="all")
            traded = time.perf_counter()
            with tempfile.TemporaryDirectory() as folder:
                report.write(result, path := Path(folder, "report.html"))
                print(
                    f"{config}, {bars:,} bars, {result.trades:,} trades: {traded - began:.1f} s, "
                    f"and {time.perf_counter() - traded:.1f} s for a report of "
                    f"{path.stat().st_size / 1e3:.0f} kB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
