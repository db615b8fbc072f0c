"""How much of a known edge the trading configs earn, and how fast the markets step.

python -m benchmarks.trading speed | index | edge [--configs ...] [--pairs ...] [--close-only]
"""

import argparse
import itertools
import tempfile
import time
from typing import Any

import gymnasium as gym
import numpy as np

import kerasrl
from kerasrl.settings import shipped

BARS, COMMISSION = 100_000, 0.0002
CONFIGS = [name for name in shipped.configs() if name.startswith(("trading", "portfolio"))]
# Which of the states (down, down), (down, up), (up, down) and (up, up) favour a rise.
PAIRS = ["".join(x) for x in itertools.product("01", repeat=4) if x.count("1") == 2]


def trained(config: str, seed: int, **market: Any) -> tuple[Any, float]:
    """The backtest of the agent that is best on validation, and the seconds to train it."""
    neutral = {"risk": "neutral"} if config.endswith("iqn") else {}
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        agent = kerasrl.build(config, seed=seed, env_kwargs=market, **neutral)
        agent.fit(agent.planned_steps, out=folder, verbose=0)
        seconds = time.perf_counter() - start
        return kerasrl.backtest(folder, market["prices"]), seconds


def best_log_return(market: Any, prices: Any) -> float:
    positions = market.best_positions(prices, COMMISSION)
    env = gym.make("kerasrl/Trading-v0", prices=prices, commission=COMMISSION, split="test")
    later = positions[env.reset()[1]["time"] :].to_numpy(int)[:-1]
    return sum(env.step(position % 3)[1] for position in later)


def edge(config: str, pair: str, seed: int, columns: list[str]) -> None:
    rises = np.array([0.65 if x == "1" else 0.35 for x in pair]).reshape(2, 2)
    market = kerasrl.MarkovMarket(np.stack([1 - rises, rises], axis=-1))
    prices = market.sample(BARS, seed)[columns]
    if config.startswith("trading"):
        result, seconds = trained(config, seed, prices=prices, commission=COMMISSION)
        score = f"{np.log1p(result.total_return) / best_log_return(market, prices):.0%} of the best"
    else:
        walks = [
            kerasrl.MarkovMarket([0.5, 0.5]).sample(BARS, seed + i)[columns] for i in (1_000, 2_000)
        ]
        assets = {"a": walks[0], "b": prices, "c": walks[1]}
        result, seconds = trained(config, seed, prices=assets, commission=COMMISSION)
        ours, equal = np.log1p([result.total_return, result.baseline["total_return"]])
        score = f"log return {ours:.2f}, and equal weights {equal:.2f}"
    print(
        f"{config}, {pair}, seed {seed}, fills at {columns[0]}: {score}, {seconds:.0f} s",
        flush=True,
    )


def index(configs: list[str], seed: int) -> None:
    from arch.data import sp500

    for config in (name for name in configs if name.startswith("trading")):
        print(config, trained(config, seed, prices=sp500.load())[0], sep="\n", flush=True)


def speed() -> None:
    for name, n in itertools.product(("Trading", "Portfolio"), (16, 64, 256)):
        env = gym.make_vec(f"kerasrl/{name}-v0", n)
        env.reset(seed=0)
        actions = [env.action_space.sample() for _ in range(5_000)]
        start = time.perf_counter()
        for action in actions:
            env.step(action)
        print(
            f"{name}, {n} copies: {n * len(actions) / (time.perf_counter() - start):,.0f} steps/s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "index", "edge"])
    parser.add_argument("--configs", nargs="+", choices=CONFIGS, default=CONFIGS)
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=PAIRS)
    parser.add_argument("--close-only", action="store_true")
    args = parser.parse_args()
    if args.part == "speed":
        speed()
    elif args.part == "index":
        index(args.configs, seed=101)
    else:
        for config, pair in itertools.product(args.configs, args.pairs):
            columns = ["close"] if args.close_only else ["open", "close"]
            edge(config, pair, 101 + PAIRS.index(pair), columns)
