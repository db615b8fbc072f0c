"""A sweep's decisions and report. A stand-in for Ray runs the jobs here, one at a time."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest

import kerasrl
from kerasrl.cluster.workspace import Workspace
from kerasrl.errors import FileError, SweepError
from kerasrl.experiments.sweeps import launch, stage
from kerasrl.experiments.sweeps.ranking import interval
from kerasrl.experiments.sweeps.schedule import Outcome
from kerasrl.experiments.sweeps.space import applied
from kerasrl.settings.config import read_config
from tests.small import SMALL, weights

pytest.importorskip("optuna")
GAMMAS = {"gamma": {"low": 0.1, "high": 0.9}}


@pytest.fixture
def running(monkeypatch):
    """Takes the function that does a job. Returns the list of jobs done."""

    def use(work):
        done = []

        def run(schedule, folder, settings, registration, *_):
            shared = stage.Shared(folder, Workspace.here(), registration, {}, threads=1)
            while job := schedule.take():
                chosen = schedule.ledger.trials[job.trial].settings | {"seed": job.seed}
                values = applied(schedule.ledger.config, chosen)
                schedule.record(job, work(shared, job.name, values, schedule.shares[job.stage]))
                done.append(job)

        monkeypatch.setattr(launch, "_run", run)
        return done

    return use


def by_gamma(shared, name, values, share):
    return Outcome(share * values.get("gamma", 0) + values["seed"] / 100, is_final=share == 1)


def sweep(**options):
    return kerasrl.sweep("cartpole/dqn", "sweep", **{"seeds": 2, "verbose": 0} | options)


def test_a_search_stops_poor_trials_ranks_the_rest_and_writes_the_best(running):
    running(by_gamma)
    found = sweep(space=GAMMAS, trials=12)
    finished = [row for row in found.rows if row.status == "finished"]
    assert 3 <= len(finished) < 12
    assert found.rows[: len(finished)] == sorted(finished, key=lambda row: -row.mean)
    best = max(row.settings["gamma"] for row in found.rows)
    assert read_config(found.best) == read_config("cartpole/dqn") | {"gamma": best}
    table = list(csv.DictReader(found.table.read_text().splitlines()))
    assert float(table[0]["mean"]) == pytest.approx(best + 0.005)
    assert found.plot.read_bytes().startswith(b"\x89PNG")


def test_a_sweep_goes_on_without_repeating_and_a_grid_is_tried_once(running):
    def interrupted(*job):
        if len(done) == 8:
            raise KeyboardInterrupt
        return by_gamma(*job)

    space = {"gamma": [0.1, 0.5, 0.9]}
    done = running(interrupted)
    with pytest.raises(KeyboardInterrupt):
        sweep(space=space)
    rest = running(by_gamma)
    found = sweep(space=space, seeds=3)
    assert len(done + rest) == len({*done, *rest}) == 3 * 3 * 3
    assert [(row.settings["gamma"], len(row.scores)) for row in found.rows] == [
        (0.9, 3),
        (0.5, 3),
        (0.1, 3),
    ]
    with pytest.raises(FileError, match="its steps is 50000, not 7"):
        sweep(space=space, steps=7)


def test_a_folder_of_other_things_is_left_alone():
    Path("sweep").mkdir(), Path("sweep/best.yaml").write_text("mine")
    with pytest.raises(FileError, match="holds files, and no sweep"):
        sweep()


def test_a_failed_trial_is_reported_and_the_others_go_on(running):
    running(lambda *job: Outcome(error="NaN") if job[2]["gamma"] == 0.9 else by_gamma(*job))
    with pytest.warns(UserWarning, match="failed: NaN"):
        found = sweep(space={"gamma": [0.5, 0.9]})
    assert [row.status for row in found.rows] == ["finished", "failed"]


def test_an_error_in_the_environment_comes_with_its_traceback(running):
    running(stage.run)
    Path("trigger").write_text("fail")
    env = {"env": "benchmarks.simulator:Simulator-v0", "env_kwargs": {"trigger": "trigger"}}
    with pytest.raises(SweepError, match="(?s)in _obey.*ZeroDivisionError"):
        sweep(seeds=1, **env)


@pytest.mark.usefixtures("without_xla")
def test_pausing_changes_neither_the_weights_nor_the_metrics(running):
    done = running(stage.run)
    settings = SMALL | {"n_envs": 4, "steps": 402, "demos": "cartpole", "agent": "dqfd"}
    found = sweep(seeds=1, space={"gamma": [0.9]}, **settings)
    alone = kerasrl.build(found.best, seed=0)
    history = alone.fit(402, out="alone", verbose=0)
    assert len(done) == 3
    assert weights(kerasrl.load("sweep/trial-0/seed-0")) == weights(alone)
    table = np.genfromtxt("sweep/trial-0/seed-0/metrics.csv", delimiter=",", names=True)
    np.testing.assert_equal(table["eval_return"], history["eval_return"])


@pytest.mark.parametrize(("n", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (101, 1.984)])
def test_the_interval_is_students(n, t):
    scores = list(range(n))
    mean, low, high = interval(scores)
    assert high - mean == pytest.approx(t * np.std(scores, ddof=1) / math.sqrt(n), rel=1e-3)
    assert mean - low == pytest.approx(high - mean)


def test_env_kwargs_add_to_the_configs_own_as_in_build(running):
    running(by_gamma)
    config = {"agent": "dqn", "env": "CartPole-v1", "env_kwargs": {"max_episode_steps": 9}}
    found = kerasrl.sweep(config, "sweep", seeds=1, env_kwargs={"sutton_barto_reward": True})
    assert read_config(found.best)["env_kwargs"].keys() == {
        "max_episode_steps",
        "sutton_barto_reward",
    }
