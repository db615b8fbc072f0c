"""What the command line, sweeps and backtests must say and do alike about a run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

_FINAL_EPISODES = 100


def named_code(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings to pass to `load` again. A checkpoint imports nothing, but a config may."""
    code = {"wrappers": config["wrappers"]} if config.get("wrappers") else {}
    if ":" in str(config.get("network")):
        code["network"] = config["network"]
    return code


def final_episodes(agent: Agent) -> int:
    """How many episodes a finished run is scored on."""
    are_dear = agent.settings.single_env or agent.collector.source.is_atari
    return agent.settings.eval_episodes if are_dear else _FINAL_EPISODES


def training_in_words(agent: Agent) -> str:
    amount = f"{agent.steps:,} steps" if agent.steps else f"{agent.updates:,} updates"
    return f"trained for {amount}"
