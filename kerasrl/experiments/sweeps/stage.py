"""One stage of one run, in a Ray worker: the same training as `kerasrl train` and `resume`."""

import math
import os
import time
import traceback
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle
import gymnasium as gym
from threadpoolctl import threadpool_limits

from kerasrl.callbacks.callback import Callback
from kerasrl.callbacks.run_folder import RunFolder
from kerasrl.checkpoint import file
from kerasrl.cluster.workspace import Workspace
from kerasrl.errors import KerasRLError
from kerasrl.experiments.building import from_values
from kerasrl.experiments.loading import load
from kerasrl.experiments.runs import final_episodes, named_code
from kerasrl.experiments.sweeps.schedule import Outcome
from kerasrl.settings.config import Config

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

STOP_FILE = ".stop"
PATH_SETTINGS = ("env_kwargs", "wrappers", "demos")
_SECONDS_BETWEEN_LOOKS = 0.5


class Shared(NamedTuple):
    """What every run of a sweep shares."""

    folder: Path
    workspace: Workspace
    registration: bytes  # of the environment's id, which may need the user's modules
    variables: dict[str, str]
    threads: int


class _Pause(Callback):
    """A shorter `fit` would end with an evaluation that `kerasrl train` doesn't make."""

    def __init__(self, steps: float, stop_file: Path) -> None:
        self._steps, self._stop_file, self._next_look = steps, stop_file, 0.0
        self.is_interrupted = False

    def on_tick(self) -> None:
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            self.is_interrupted = self._stop_file.exists()
        if self.is_interrupted or self.agent.steps >= self._steps:
            self.agent.stop_training = True


def run(shared: Shared, name: str, values: dict[str, Any], share: float) -> Outcome:
    """Trains the run `name` until it has taken `share` of its steps, from wherever it stands."""
    try:
        os.environ.update(shared.variables)
        paths = {key: values[key] for key in PATH_SETTINGS if key in values}
        here = shared.workspace.enter(shared.folder / "inputs", paths)
        if registration := cloudpickle.loads(shared.registration):
            gym.registry.setdefault(registration.id, registration)
        folder = RunFolder(shared.folder / name)
        with (
            threadpool_limits(shared.threads, "blas"),
            closing(_agent(folder, values | here, are_files_moved=here != paths)) as agent,
        ):
            return _train(agent, folder, Config.parse(values).steps, share, shared.folder)
    except KerasRLError as error:
        return Outcome(error=str(error))
    except Exception:
        return Outcome(error=f"\n{traceback.format_exc().rstrip()}")


def _agent(folder: RunFolder, values: dict[str, Any], are_files_moved: bool) -> Agent:
    if not folder.checkpoint.exists():
        return from_values(values)
    again = named_code(values)
    if are_files_moved and "env_kwargs" in values:
        again["env_kwargs"] = values["env_kwargs"]
    return load(folder.checkpoint, env=values["env"], **again)


def _train(agent: Agent, folder: RunFolder, steps: int, share: float, sweep: Path) -> Outcome:
    s, until = agent.settings, math.ceil(steps * share)
    pause = _Pause(until if share < 1 and steps else math.inf, sweep / STOP_FILE)
    is_due = agent.steps < until or agent.pretrain_updates_left or not folder.checkpoint.exists()
    if is_due and not _has_reached_its_score(agent, folder):
        agent.fit(max(0, steps - agent.steps), out=folder.path, callbacks=[pause], verbose=0)
    if pause.is_interrupted:
        return Outcome()
    takes_no_steps = s.agent_name == "BC"
    is_final = agent.steps >= steps or takes_no_steps or _has_reached_its_score(agent, folder)
    episodes = final_episodes(agent) if is_final else s.eval_episodes
    return Outcome(agent.evaluate(episodes, seed=s.seed).mean_return, is_final)


def _has_reached_its_score(agent: Agent, folder: RunFolder) -> bool:
    goal = agent.settings.stop_at
    if goal is None or not folder.best.exists():
        return False
    return file.header_of(folder.best)["score"] >= goal
