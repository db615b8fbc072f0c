"""A sweep from start to end: the checks that need no Ray, the runs, and the report."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import yaml

from kerasrl.checkpoint.atomic import replacing
from kerasrl.cluster.connection import connected
from kerasrl.cluster.node import require
from kerasrl.cluster.workspace import Workspace
from kerasrl.collection.preparation import prepare
from kerasrl.collection.source import named_wrappers
from kerasrl.demonstrations import rules
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.errors import ClusterError, FileError, SettingsError, SweepError
from kerasrl.experiments.building import overridden
from kerasrl.experiments.sweeps.ledger import Ledger
from kerasrl.experiments.sweeps.ranking import FINISHED, SweepResult, ranked
from kerasrl.experiments.sweeps.space import Space, applied, as_plain
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.config import Config, count, is_demonstrations, read_config, settings_in

if TYPE_CHECKING:
    from kerasrl.experiments.sweeps.schedule import Schedule

_DEFAULT_TRIALS = 20
_THREADS = "TF_NUM_INTRAOP_THREADS"

type Source = str | os.PathLike[str]


def sweep(
    config: Source | Mapping[str, Any],
    out: Source,
    *,
    seeds: int = 3,
    space: Source | Mapping[str, Any] | None = None,
    trials: int | None = None,
    threads: int | None = None,
    address: str | None = None,
    verbose: int = 1,
    **overrides: Any,
) -> SweepResult:
    """Trains `seeds` runs of a config, or of each of `trials` settings from `space`, into `out`.

    Needs the `ray` extra. Called again with the same `out`, it goes on from where it stopped, also
    with more seeds or trials. A search stops poor trials after a third or two thirds of the steps.

    :param config: A YAML file, a shipped name such as "cartpole/dqn", or a dict of its lines.
    :param out: A new folder, or that of the same sweep. Each run is in `trial-N/seed-N`.
    :param seeds: Runs of each trial, counted up from the config's `seed`, or from 0.
    :param space: A YAML file or a dict. For each setting to search it gives a list of choices, or a
        range such as `{"low": 1e-4, "high": 1e-2, "log": True}`.
    :param trials: How many settings to try from `space`; 20 if unset.
    :param threads: Threads of each run; `TF_NUM_INTRAOP_THREADS`, or 1, if unset.
    :param address: The HOST:PORT of a Ray cluster, whose nodes all see `out`. If unset, the Ray
        that this process has joined is used, or else a private one is started and stopped.
    :param verbose: 0 prints no progress.
    :param overrides: Lines of the config to replace, as in `build`. They must fit in YAML.
    :returns: A result that prints as the ranking. `rows` has the best trial first, each with its
        `name`, `status`, `mean`, the `low` and `high` of its 95% interval, `scores` and `settings`.
        `table`, `plot` and `best` are the paths of ranking.csv, ranking.png and best.yaml.
    :raises SweepError: If no trial could be finished.
    """
    values = _checked_values(config, overrides)
    parsed = Config.parse(values)
    first_seed = parsed.settings.seed or 0
    all_seeds = range(first_seed, first_seed + count("seeds", seeds, minimum=1))
    if space is None and trials is not None:
        raise SettingsError("trials needs a space of settings to search: give --space FILE.")
    searched = Space({}) if space is None else Space.read(space, values)
    wanted = count("trials", _DEFAULT_TRIALS if trials is None else trials, minimum=1)
    usual_threads = count(_THREADS, os.environ.get(_THREADS) or 1) or os.cpu_count()
    threads = count("threads", usual_threads if threads is None else threads, minimum=1)
    require("A sweep", "ray", "optuna", "pyarrow")
    from kerasrl.experiments.sweeps.schedule import Schedule

    folder = Path(out).expanduser().resolve()
    settings, registration = _try_out(values, searched)
    if "prices" in settings.env_kwargs and "prices" in values.get("env_kwargs", ()):
        # A market names its files in full, and best.yaml then works from any folder.
        values["env_kwargs"]["prices"] = as_plain("prices", settings.env_kwargs["prices"])
    values["steps"] = parsed.steps
    asked = Ledger(config=values, space=searched.plain(), threads=threads)
    asked.continued(folder)  # refuses a wrong folder before the lock is put in it
    with _locked(folder):
        ledger = asked.continued(folder)
        wanted = int(min(wanted, searched.size))
        schedule = Schedule(ledger, folder, searched, all_seeds, wanted, verbose)
        if schedule.peek():
            _run(schedule, folder, settings, registration, address)
        return _report(schedule, Path(out).expanduser(), parsed)


def _checked_values(
    config: Source | Mapping[str, Any], overrides: dict[str, Any]
) -> dict[str, Any]:
    given = overridden(config if isinstance(config, Mapping) else read_config(config), overrides)
    values = {name: as_plain(name, value) for name, value in given.items()}
    if values.get("env") is None:
        raise SettingsError("No environment is named. Add `env: ID` to the config, or --env ID.")
    demos = values.get("demos")
    # best.yaml is in another folder. A folder that merely shares a shipped name isn't meant.
    if isinstance(demos, str) and not rules.named(demos) and is_demonstrations(Path(demos)):
        values["demos"] = str(Path(demos).absolute())
    return values


def _try_out(values: dict[str, Any], space: Space) -> tuple[AgentSettings, bytes]:
    """Finds a wrong environment or file once, and not in every run."""
    inside = {name: x for name, x in space.example().items() if name.startswith("env_kwargs")}
    values = applied(values, inside)
    kind = type(Config.parse(values).settings)
    settings, source = prepare(kind, values["env"], settings_in(values), None)
    assert source
    source.close()
    if settings.demos is not None and not rules.named(settings.demos):
        Demonstrations.load(settings.demos)
    return settings, cloudpickle.dumps(source.registration)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    import filelock

    if folder.is_file():
        raise FileError(f"{folder} is a file, but a sweep needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FileError(f"Another sweep is running in {folder}.") from None
    try:
        yield
    finally:
        lock.release()


def _run(
    schedule: Schedule,
    folder: Path,
    settings: AgentSettings,
    registration: bytes,
    address: str | None,
) -> None:
    from kerasrl.experiments.sweeps import stage, tuning

    ledger, workspace = schedule.ledger, Workspace.here()
    # Runs that shared a GPU would each claim all its memory.
    variables = {_THREADS: str(ledger.threads), "CUDA_VISIBLE_DEVICES": ""}
    variables |= {"KERAS_BACKEND": "tensorflow", "XLA_FLAGS": os.environ.get("XLA_FLAGS", "")}
    with connected(address) as is_private:
        if not is_private:
            tuning.check_is_shared(folder)
            entries = [*ledger.config.items(), *ledger.space.items()]
            paths = [x for name, x in entries if name.split(".")[0] in stage.PATH_SETTINGS]
            code = [ledger.config["env"], settings.network, *ledger.space.get("network", ())]
            code += [name for name, _ in named_wrappers(settings.wrappers)]
            workspace = workspace.packed(paths, code)
        nodes = tuning.node_cores()
        if ledger.threads > max(nodes):
            raise ClusterError(
                f"Runs of {ledger.threads} threads don't fit: the largest node has {max(nodes)} "
                "cores."
            )
        workers = 0 if settings.vectorize == "none" else settings.n_envs
        cores = min(max(ledger.threads, workers), max(nodes))
        slots = 1 if settings.single_env else sum(node // cores for node in nodes)
        schedule.say(f"Sweeping into {folder}, {slots} at a time")
        shared = stage.Shared(folder, workspace, registration, variables, ledger.threads)
        tuning.run(schedule, shared, cores, slots)


def _report(schedule: Schedule, folder: Path, config: Config) -> SweepResult:
    from kerasrl.experiments.sweeps.figure import draw

    ledger = schedule.ledger
    rows = ranked(ledger, schedule.shares)
    if rows[0].status != FINISHED:
        raise SweepError(next(trial.error for trial in ledger.trials if trial.error))
    result = SweepResult(rows, folder / "ranking.csv", folder / "ranking.png", folder / "best.yaml")
    result.write_table()
    best = applied(ledger.config, rows[0].settings)
    best.pop("seed", None)
    with replacing(result.best) as partial:
        partial.write_text(yaml.safe_dump(best, sort_keys=False), encoding="utf-8")
    draw(rows, folder, f"{config.settings.agent_name} on {config.env}", result.plot)
    return result
