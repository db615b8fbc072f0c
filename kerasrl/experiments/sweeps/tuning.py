"""Runs a schedule's jobs as Ray Tune trials."""

import logging
import shutil
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.exceptions import RayActorError
from ray.tune.search import Searcher
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from kerasrl.agents.interruption import Interruption
from kerasrl.cluster.connection import variables
from kerasrl.errors import ClusterError
from kerasrl.experiments.sweeps import ledger, stage
from kerasrl.experiments.sweeps.schedule import Job, Outcome, Schedule
from kerasrl.experiments.sweeps.space import applied

_DEATHS_ALLOWED = 3


class _Stage(tune.Trainable):
    """Tune starts it again if its process dies. The run's folder says where to go on from."""

    def setup(self, config: dict[str, Any], shared: stage.Shared) -> None:
        self._shared = shared

    def step(self) -> dict[str, Any]:
        outcome = stage.run(self._shared, *self.config["task"]())
        return {"done": True, **outcome._asdict()}

    def reset_config(self, config: dict[str, Any]) -> bool:
        return True  # the next stage in this process needn't import TensorFlow again


class _Dispatch(Searcher):
    def __init__(self, schedule: Schedule, slots: int, must_stop: Callable[[], bool]) -> None:
        super().__init__(metric="done", mode="max")
        self._schedule, self._slots, self._must_stop = schedule, slots, must_stop
        self._jobs: dict[str, Job] = {}

    def suggest(self, trial_id: str) -> Any:
        schedule = self._schedule
        if self._must_stop():
            return self.FINISHED
        if len(self._jobs) >= self._slots:
            return None
        if (job := schedule.take()) is None:
            return None if self._jobs else self.FINISHED
        self._jobs[trial_id] = job
        settings = schedule.ledger.trials[job.trial].settings | {"seed": job.seed}
        task = job.name, applied(schedule.ledger.config, settings), schedule.shares[job.stage]
        return {"task": lambda: task}  # Tune would search inside plain values

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        if error:
            outcome = Outcome(
                error=f"its process died {_DEATHS_ALLOWED + 1} times. The environment may crash "
                "or exit, or memory may have run out."
            )
        else:
            outcome = Outcome(*(result[name] for name in Outcome._fields))
        self._schedule.record(self._jobs.pop(trial_id), outcome)

    def save(self, checkpoint_path: str) -> None:
        """The ledger holds all."""


class _Watch(tune.Callback):
    def __init__(self, schedule: Schedule, look: Callable[[], Any]) -> None:
        self._schedule, self._look = schedule, look

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._look()

    def on_trial_recover(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        name = trial.config["task"]()[0]
        self._schedule.say(f"{name} lost its process, and goes on from its checkpoint")


def _is_news(record: logging.LogRecord) -> bool:
    """Tune logs a traceback of its own for a death that it then recovers from."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, RayActorError) or error.actor_init_failed


def node_cores() -> list[int]:
    return [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]


def check_is_shared(folder: Path) -> None:
    sees = ray.remote(num_cpus=0)(lambda path: path.exists())
    answers = {}
    for node in ray.nodes():
        if node["Alive"] and node["Resources"].get("CPU"):
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            task = sees.options(scheduling_strategy=there).remote(folder / ledger.FILE)
            answers[task] = node["NodeManagerAddress"]
    if blind := [ip for task, ip in answers.items() if not ray.get(task)]:
        raise ClusterError(
            f"The node at {blind[0]} doesn't see {folder}. A sweep's folder must be on storage "
            "that all nodes share, at the same path."
        )


def run(schedule: Schedule, shared: stage.Shared, cores: int, slots: int) -> None:
    """`slots` jobs at a time, of `cores` each. On Ctrl-C or SIGTERM each saves, and then stops."""
    scratch, stop_file = shared.folder / ".tune", shared.folder / stage.STOP_FILE
    options = {
        "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
        "TUNE_DISABLE_AUTO_INIT": "1",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",
        "TUNE_MAX_PENDING_TRIALS_PG": str(slots),
        "RAY_AIR_NEW_OUTPUT": "0",
    }
    stop_file.unlink(missing_ok=True)
    users_handler = signal.getsignal(signal.SIGUSR1)
    log = logging.getLogger("ray.tune.execution.tune_controller")
    log.addFilter(_is_news)
    with Interruption() as interruption, variables(options):

        def must_stop() -> bool:
            if interruption.received:
                stop_file.touch()
            return interruption.received is not None

        try:
            tune.run(
                tune.with_parameters(_Stage, shared=shared),
                name="stages",
                search_alg=_Dispatch(schedule, slots, must_stop),
                num_samples=-1,
                resources_per_trial={"cpu": cores},
                storage_path=str(scratch),
                callbacks=[_Watch(schedule, must_stop)],
                max_failures=_DEATHS_ALLOWED,
                raise_on_failed_trial=False,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
                verbose=0,
            )
        finally:
            log.removeFilter(_is_news)
            shutil.rmtree(scratch, ignore_errors=True)
            stop_file.unlink(missing_ok=True)
            if users_handler not in (None, signal.getsignal(signal.SIGUSR1)):
                signal.signal(signal.SIGUSR1, users_handler)
