"""What the commands that open or train an agent have in common."""

import shlex
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasrl.checkpoint import file
from kerasrl.errors import EnvError
from kerasrl.experiments.loading import MissingEnvironmentWarning, checkpoint_path, load
from kerasrl.settings.config import with_assignments

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

_FINAL_EPISODES = 100


def open_agent(path: Path, env: str | None, assignments: list[str] | None, **given: Any) -> "Agent":
    """Loads an agent that must have its environment."""
    stored = file.read(path, file.CHECKPOINT, only=["header"])["header"]["settings"]
    changed = {
        assignment.partition("=")[0].strip().split(".")[0] for assignment in assignments or ()
    }
    values = with_assignments(stored | given, assignments or ())
    with warnings.catch_warnings():
        warnings.simplefilter("error", MissingEnvironmentWarning)
        try:
            return load(path, env=env, **{name: values[name] for name in changed | given.keys()})
        except MissingEnvironmentWarning as missing:
            raise EnvError(str(missing)) from None


def open_to_act(source: str, env: str | None, assignments: list[str] | None) -> "Agent":
    path = checkpoint_path(source, prefer_best=True)
    agent = open_agent(path, env, assignments)
    trained = f"{agent.steps:,} steps" if agent.steps else f"{agent.updates:,} updates"
    print(f"Opened {path}, trained for {trained}.", file=sys.stderr)
    return agent


def run(agent: "Agent", steps: int, out: Path) -> None:
    """Trains into `out`, and ends with the score and the checkpoint's path."""
    try:
        agent.fit(steps, out=out)
    except (KeyboardInterrupt, SystemExit):
        command = shlex.join(["kerasrl", "resume", str(out)])
        print(f"Stopped at step {agent.steps:,}. To go on: {command}", file=sys.stderr)
        raise
    episodes_are_dear = agent.settings.single_env or agent.collector.source.is_atari
    episodes = agent.settings.eval_episodes if episodes_are_dear else _FINAL_EPISODES
    if agent.settings.eval_freq:
        print(f"Score: {agent.evaluate(episodes, seed=agent.settings.seed)}")
    print(f"Checkpoint: {checkpoint_path(out)}")
