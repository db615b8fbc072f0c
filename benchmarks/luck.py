"""How often a backtest claims an edge where there is none: python -m benchmarks.luck."""

import tempfile

import numpy as np
import pandas as pd

import kerasrl

SEEDS, BARS, STEPS = range(10), 5_000, 50_000


def random_walk(seed: int) -> pd.DataFrame:
    prices = 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, BARS + 1).cumsum())
    days = pd.bdate_range("2000-01-03", periods=BARS)
    return pd.DataFrame({"open": prices[:-1], "close": prices[1:]}, days)


def main() -> None:
    edges = 0
    for seed in SEEDS:
        prices = random_walk(seed)
        agent = kerasrl.DQN("kerasrl/Trading-v0", env_kwargs={"prices": prices}, seed=seed)
        with tempfile.TemporaryDirectory() as run:
            agent.fit(STEPS, out=run, verbose=0)
            seen, test = (kerasrl.backtest(run, prices, split=x) for x in ("train", "test"))
        edges += test.has_edge
        print(
            f"seed {seed}: training {seen.total_return:+.0%} (p = {seen.p_value:.2g}), "
            f"test {test.total_return:+.0%} in {test.trades} trades (p = {test.p_value:.2g})",
            flush=True,
        )
    print(f"An edge was claimed for {edges} of {len(SEEDS)} seeds. The target is at most 1.")


if __name__ == "__main__":
    main()
