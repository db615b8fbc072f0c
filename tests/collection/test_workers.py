"""Workers that are local processes. Ray's actors run the same code: see tests/cluster."""

import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest

import kerasrl
from benchmarks.scaling import SIMULATOR, audit, leftovers
from kerasrl.collection.collector import Collector
from kerasrl.collection.source import EnvSource
from kerasrl.demonstrations.recording import record
from kerasrl.errors import EnvError, SettingsError
from tests.envs import Counter, Doors
from tests.small import small, weights

TRIGGER = {"trigger": "trigger"}


def collector(env, n, vectorize="process", **kwargs):
    return closing(Collector(EnvSource(env, kwargs, vectorize=vectorize), n))


def masked_dict():
    space = gym.spaces.Dict(door=Doors.observation_space)
    return gym.wrappers.TransformObservation(Doors(), lambda x: {"door": x}, space)


@pytest.mark.parametrize("env", [masked_dict, "CartPole-v1"])
def test_workers_make_the_same_steps_and_state_as_this_process(env):
    with collector(env, 2, "none") as here, collector(env, 2) as there:
        here.start(3), there.start(3)
        for actions in np.random.default_rng(0).integers(2, size=(41, 2)):
            np.testing.assert_equal(there.step(actions)[:-1], here.step(actions)[:-1])
            np.testing.assert_equal(there.stepper.frames, here.stepper.frames)
        np.testing.assert_equal(there.get_state(), here.get_state())


def test_a_run_resumes_exactly_in_workers_from_another_folder(monkeypatch):
    whole, first = small(SIMULATOR, n_envs=2), small(SIMULATOR, n_envs=2)
    whole.fit(200, verbose=0), first.fit(106, verbose=0)
    first.save("first.h5")
    with closing(kerasrl.load("first.h5", env=SIMULATOR, vectorize="process")) as second:
        monkeypatch.chdir("/")
        second.fit(94, verbose=0)
        assert weights(second) == weights(whole)
        np.testing.assert_equal(*(x.evaluate(3, seed=1).returns for x in (second, whole)))


def test_a_dead_worker_is_replaced_and_an_error_keeps_its_traceback():
    before = set(leftovers())
    with closing(small(SIMULATOR, n_envs=2, vectorize="process", env_kwargs=TRIGGER)) as agent:
        Path("trigger").write_text("die")
        with pytest.warns(UserWarning, match="died, and was replaced"):
            history = agent.fit(60, verbose=0)
        assert audit(agent._store) == (0, 1)
        assert history["mean_length"][-1] == 10
        Path("trigger").write_text("fail")
        with pytest.raises(ZeroDivisionError, match="own fault") as raised:
            agent.fit(60, verbose=0)
        assert "in _obey" in str(raised.value.__cause__)
        agent.fit(20, verbose=0)
        assert audit(agent._store)[0] == 0
    assert set(leftovers()) <= before


def test_an_episode_whose_worker_died_is_played_again_and_not_recorded():
    with collector(SIMULATOR, 1, **TRIGGER) as one:
        Path("trigger").write_text("die")
        with pytest.warns(UserWarning, match="died"):
            episodes = record(one.lend(), lambda _: np.ones(1, int), 2, 0, 100, 1)
    assert episodes.lengths.tolist() == [10, 10]


def test_an_environment_that_always_crashes_is_given_up():
    class Crashing(Counter):
        def reset(self, **_):
            sys.exit()

    with collector(Crashing, 1) as one, pytest.raises(EnvError, match="died 3 times"):
        one.start(0)


def test_a_script_needs_no_main_guard_and_its_workers_end_when_it_is_killed():
    Path("script.py").write_text("""
import sys, gymnasium as gym, kerasrl
from kerasrl.collection.collector import Collector, EnvSource
print("script", flush=True)
class Own(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def reset(self, **_):
        return int("tensorflow" in sys.modules), {}
gym.register("Own-v0", Own)
collector = Collector(EnvSource("Own-v0", vectorize="process"), 1)
collector.start(0)
print(*collector.stepper.frames.values(), flush=True)
input()
""")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], **pipes) as script:
        assert [script.stdout.readline() for _ in range(2)] == ["script\n", "[0]\n"]
        children = psutil.Process(script.pid).children()
        script.kill()
    deadline = time.monotonic() + 30
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_what_cant_go_to_workers_is_refused():
    with pytest.raises(SettingsError, match="exists once"):
        kerasrl.DQN(Counter(), vectorize="process")
    lock = threading.Lock()
    with collector(lambda: lock and Counter(), 2) as one, pytest.raises(EnvError, match="pickled"):
        one.start(0)
    with collector(Counter, 10**6) as one, pytest.raises(SettingsError, match="smaller n_envs"):
        one.start(0)
