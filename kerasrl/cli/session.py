"""What the commands that open or train an agent have in common."""

import shlex
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasrl.checkpoint import file
from kerasrl.errors import EnvError
from kerasrl.experiments.loading import MissingEnvironmentWarning, checkpoint_path, load
from kerasrl.experiments.runs import final_episodes, training_in_words
from kerasrl.settings.config import with_assignments

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


def open_agent(path: Path, env: str | None, assignments: list[str] | None, **given: Any) -> Agent:
    """Loads an agent that must have its environment."""
    stored = file.header_of(path)["settings"]
    changed = {
        assignment.partition("=")[0].strip().split(".")[0] for assignment in assignments or ()
    }
    values = with_assignments(stored | given, assignments or ())
    overrides: dict[str, Any] = {"env": env}
    overrides |= {name: values[name] for name in changed | given.keys()}
    with warnings.catch_warnings():
        warnings.simplefilter("error", MissingEnvironmentWarning)
        try:
            return load(path, **overrides)
        except MissingEnvironmentWarning as missing:
            raise EnvError(str(missing)) from None


def open_to_act(source: str, env: str | None, assignments: list[str] | None) -> Agent:
    path = checkpoint_path(source, prefer_best=True)
    agent = open_agent(path, env, assignments)
    print(f"Opened {path}, {training_in_words(agent)}.", file=sys.stderr)
    return agent


def run(agent: Agent, steps: int, out: Path) -> None:
    """Trains into `out`, and ends with the score and the checkpoint's path."""
    try:
        agent.fit(steps, out=out)
    except KeyboardInterrupt, SystemExit:
        command = shlex.join(["kerasrl", "resume", str(out)])
        print(f"Stopped at step {agent.steps:,}. To go on: {command}", file=sys.stderr)
        raise
    if agent.settings.eval_freq:
        print(f"Score: {agent.evaluate(final_episodes(agent), seed=agent.settings.seed)}")
    print(f"Checkpoint: {checkpoint_path(out)}")
