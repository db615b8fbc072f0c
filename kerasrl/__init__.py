"""Fast reinforcement learning from demonstrations, for Keras 3.

Names load on first use, because TensorFlow takes seconds to import.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kerasrl import envs as envs

if TYPE_CHECKING:
    from kerasrl import callbacks
    from kerasrl.agents.bc import BC
    from kerasrl.agents.ddpg import DDPG, TD3
    from kerasrl.agents.dqn import DQN, DQfD
    from kerasrl.agents.iqn import IQN
    from kerasrl.agents.policy_gradient import A2C, PPO, REINFORCE
    from kerasrl.agents.sac import SAC
    from kerasrl.demonstrations.container import Demonstrations
    from kerasrl.envs.markets.markov import MarkovMarket
    from kerasrl.envs.prices.reading import read_prices
    from kerasrl.errors import KerasRLError
    from kerasrl.experiments.backtests.backtesting import backtest
    from kerasrl.experiments.backtests.signals import signal
    from kerasrl.experiments.building import build
    from kerasrl.experiments.exporting import export
    from kerasrl.experiments.loading import load
    from kerasrl.experiments.sweeps import sweep
    from kerasrl.maths.lookahead import Lookahead

__version__ = "0.3.0"
__all__ = [
    "A2C",
    "BC",
    "DDPG",
    "DQN",
    "IQN",
    "PPO",
    "REINFORCE",
    "SAC",
    "TD3",
    "DQfD",
    "Demonstrations",
    "KerasRLError",
    "Lookahead",
    "MarkovMarket",
    "backtest",
    "build",
    "callbacks",
    "export",
    "load",
    "read_prices",
    "signal",
    "sweep",
]

_HOMES = {
    "DQN": "agents.dqn",
    "DQfD": "agents.dqn",
    "IQN": "agents.iqn",
    "DDPG": "agents.ddpg",
    "TD3": "agents.ddpg",
    "SAC": "agents.sac",
    "PPO": "agents.policy_gradient",
    "A2C": "agents.policy_gradient",
    "REINFORCE": "agents.policy_gradient",
    "BC": "agents.bc",
    "Lookahead": "maths.lookahead",
    "Demonstrations": "demonstrations.container",
    "read_prices": "envs.prices.reading",
    "KerasRLError": "errors",
    "MarkovMarket": "envs.markets.markov",
    "backtest": "experiments.backtests.backtesting",
    "signal": "experiments.backtests.signals",
    "build": "experiments.building",
    "export": "experiments.exporting",
    "load": "experiments.loading",
    "sweep": "experiments.sweeps",
}


def __getattr__(name: str) -> Any:
    from kerasrl.quiet import without_start_up_logs

    if name == "callbacks":
        return importlib.import_module("kerasrl.callbacks")
    if name not in _HOMES:
        raise AttributeError(f"module 'kerasrl' has no attribute {name!r}")
    with without_start_up_logs():
        globals()[name] = getattr(importlib.import_module(f"kerasrl.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
