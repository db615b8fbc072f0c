import csv
import shutil
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kerasrl
from kerasrl.errors import FileError, NonFiniteError
from tests.envs import Signs, read_sign
from tests.small import small, weights

pytestmark = pytest.mark.usefixtures("without_xla")


def logged_steps():
    with Path("run/metrics.csv").open() as table:
        return [int(row["steps"]) for row in csv.DictReader(table)]


def test_a_runs_config_repeats_it():
    demos = kerasrl.Demonstrations.record(Signs, read_sign, 2)
    agent = small(agent="DQfD", demos=demos, seed=None)
    agent.fit(200, out="run", verbose=0)
    names = {path.name for path in Path("run").iterdir()}
    assert names > {"config.yaml", "checkpoint.h5", "best.h5", "metrics.csv"}
    again = kerasrl.build("run/config.yaml")
    again.fit(again.planned_steps, verbose=0)
    assert weights(again) == weights(agent)


def test_logs_have_each_row_once_after_a_crash():
    agent = small()
    agent.fit(200, out="run", verbose=0)
    shutil.copy("run/checkpoint.h5", "older.h5")
    agent.fit(200, out="run", verbose=0)
    shutil.copy("older.h5", "run/checkpoint.h5")
    with Path("run/metrics.csv").open("a") as table:
        table.write("50")
    kerasrl.load("run").fit(300, out="run", verbose=0)
    assert logged_steps() == [100, 200, 300, 400, 500]
    events = EventAccumulator("run").Reload()
    assert [event.step for event in events.Scalars("mean_return")] == logged_steps()


def test_no_run_is_written_over():
    agent = small(learning_starts=10**6)
    agent.fit(4, out="run", verbose=0)
    earlier = kerasrl.load("run")
    agent.fit(4, out="run", verbose=0)
    before = Path("run/checkpoint.h5").read_bytes()
    with pytest.raises(FileError, match="never written over"):
        small().fit(4, out="run")
    earlier.fit(40, verbose=0)
    agent.save("light.h5", replay=False)
    for other in (earlier, kerasrl.load("light.h5")):
        with pytest.raises(FileError, match="that this agent doesn't have"):
            other.fit(4, out="run")
    assert Path("run/checkpoint.h5").read_bytes() == before
    agent.save("whole.h5")
    kerasrl.load("whole.h5").fit(4, out="run", verbose=0)
    assert logged_steps() == [4, 8, 12]


def test_a_nan_reward_leaves_the_last_good_checkpoint():
    settings = {"n_envs": 64, "learning_starts": 10**6, "eval_freq": 0, "checkpoint_seconds": 0}
    agent = small("Counter-v0", env_kwargs={"nan": "reward"}, **settings)
    agent.fit(64 * 97, verbose=0)
    with pytest.raises(NonFiniteError, match="Counter-v0 gave a reward of nan.* step 6,336"):
        agent.fit(1_000, out="run", verbose=0)
    assert kerasrl.load("run").steps == 6_336


def test_a_second_run_is_kept_out_until_the_first_ends_even_by_an_error():
    class Intruder(kerasrl.callbacks.Callback):
        def on_episode_end(self, number, logs):
            kerasrl.load("run").fit(100, out="run", verbose=0)

    with pytest.raises(FileError, match="Another run is training in run"):
        small().fit(100, out="run", callbacks=[Intruder()], verbose=0)
    kerasrl.load("run").fit(100, out="run", verbose=0)
    assert kerasrl.load("run").steps == 100
