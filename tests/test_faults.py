"""A run loses nothing to a kill, a disk or its user's code, and can be left running."""

import csv
import multiprocessing
import os
import resource
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kerasrl
from kerasrl.errors import FileError
from tests.small import small, weights

NOBODY = 65_534


def logged(folder):
    with Path(folder, "metrics.csv").open() as table:
        return [(x["steps"], x["loss"], x.get("eval_return")) for x in csv.DictReader(table)]


def started(line):
    """A command line in a process of its own, which has imported Keras beforehand."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["keras"])
    code = f"import sys, kerasrl.cli; sys.argv[1:] = {line.split()}; kerasrl.cli.main()"
    process = context.Process(target=exec, args=(code, {}))
    process.start()
    return process


def finish(line):
    process = started(line)
    process.join()
    assert process.exitcode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "kills"), [("dqn", 50), ("ppo", 15)])
def test_hard_kills_change_neither_the_weights_nor_the_logs(agent, kills):
    """Saving takes most of this run's time. Every other kill waits for a half-written file."""
    settings = "hidden=32 batch_size=32 log_interval=128 eval_freq=512 eval_episodes=2"
    settings += " learning_starts=64" if agent == "dqn" else " rollout_steps=10"
    train = f"train --agent {agent} --env CartPole-v1 --seed 0 --steps {400 * kills}"
    train += "".join(f" --set {setting}" for setting in settings.split())
    finish(f"{train} --out unbroken")

    generator, cut_saves = np.random.default_rng(0), 0
    checkpoint, partial = Path("run/checkpoint.h5"), Path("run/.checkpoint.h5.partial")

    def wait_for(condition):
        while process.is_alive() and not condition():
            time.sleep(0.0005)

    def saved_at():
        return checkpoint.exists() and checkpoint.stat().st_mtime_ns

    for kill in range(kills):
        last = saved_at()
        process = started("resume run" if last else f"{train} --set checkpoint_seconds=0 --out run")
        if kill % 5 == 4:  # at any moment of starting up
            time.sleep(generator.uniform(0, 1.5))
        else:
            for _ in range(generator.integers(2, 20)):
                wait_for(lambda last=last: saved_at() != last)
                last = saved_at()
            time.sleep(generator.uniform(0, 0.05))
            wait_for(lambda kill=kill: kill % 2 or partial.exists())
        process.kill()
        process.join()
        assert process.exitcode == -9
        cut_saves += partial.exists()

    finish("resume run")
    assert cut_saves >= kills // 3
    assert weights(kerasrl.load("run")) == weights(kerasrl.load("unbroken"))
    assert weights(kerasrl.load("run/best.h5")) == weights(kerasrl.load("unbroken/best.h5"))
    assert logged("run") == logged("unbroken")
    events = EventAccumulator("run", {"scalars": 0}).Reload().Scalars("updates")
    assert [str(event.step) for event in events] == [row[0] for row in logged("run")]


@contextmanager
def room_for(size):
    """No file can grow past that, as on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def read_only(folder):
    user, paths = os.geteuid(), [Path(), folder, *folder.iterdir()]
    for path in paths:
        path.chmod(0o555)
    os.seteuid(user or NOBODY)  # nothing is read-only to root
    try:
        yield
    finally:
        os.seteuid(user)
        for path in paths:
            path.chmod(0o755)


@pytest.fixture
def unbroken(without_xla):
    agent = small("CartPole-v1")
    agent.fit(600, verbose=0)
    return weights(agent)


def check_it_resumes(unbroken):
    agent = kerasrl.load("run", env="CartPole-v1")
    agent.fit(600 - agent.steps, out="run", verbose=0)
    assert weights(agent) == unbroken
    assert [int(row[0]) for row in logged("run")] == list(range(100, 601, 100))


def test_a_full_disk_is_named_and_the_checkpoint_stands(unbroken):
    agent, checkpoint = small("CartPole-v1"), Path("run/checkpoint.h5")
    agent.fit(200, out="run", verbose=0)
    before, names = checkpoint.read_bytes(), set(Path("run").iterdir())
    for size in np.geomspace(1, len(before) - 1, 40).astype(int):
        with room_for(size), pytest.raises(FileError, match="Can't write run/.*File too large"):
            agent.save(checkpoint)
    assert set(Path("run").iterdir()) == names
    for size in (10, 1_000, len(before) // 2):
        with room_for(size), pytest.raises(FileError, match="Can't write run/.*File too large"):
            agent.fit(100, out="run", verbose=0)
    assert checkpoint.read_bytes() == before
    check_it_resumes(unbroken)

    agent.fit(600 - agent.steps, verbose=0)  # the agent in memory lost nothing either
    assert weights(agent) == unbroken


def test_a_read_only_folder_is_named_and_the_checkpoint_stands(unbroken):
    agent = small("CartPole-v1")
    agent.fit(200, out="run", verbose=0)
    with read_only(Path("run")):
        with pytest.raises(FileError, match="Can't write in run: Permission denied"):
            agent.fit(100, out="run", verbose=0)
        with pytest.raises(FileError, match="Can't write run/checkpoint.h5: Permission denied"):
            agent.save("run/checkpoint.h5")
    check_it_resumes(unbroken)


@pytest.mark.parametrize("hook", ["on_train_begin", "on_log", "on_train_end"])
def test_an_error_in_a_callback_leaves_a_run_that_resumes(hook, unbroken):
    def fail(self, *_):
        if self.agent.steps >= (200 if hook == "on_train_begin" else 400):
            raise ZeroDivisionError

    agent = small("CartPole-v1", checkpoint_seconds=0.05)
    agent.fit(200, out="run", verbose=0)
    failing = type("Failing", (kerasrl.callbacks.Callback,), {hook: fail})()
    with pytest.raises(ZeroDivisionError):
        agent.fit(200, out="run", callbacks=[failing], verbose=0)
    check_it_resumes(unbroken)


def test_an_error_in_the_environment_leaves_a_run_that_resumes(without_xla):
    class Fragile(gym.Wrapper):
        steps_left = np.inf

        def step(self, action):
            Fragile.steps_left -= 1
            if Fragile.steps_left == 0:
                raise ConnectionError
            return super().step(action)

    def env():
        return Fragile(gym.make("CartPole-v1"))

    whole = small(env)
    whole.fit(600, verbose=0)
    Fragile.steps_left = 450
    with pytest.raises(ConnectionError):
        small(env, checkpoint_seconds=0.05).fit(600, out="run", verbose=0)
    agent = kerasrl.load("run", env=env)
    agent.fit(600 - agent.steps, out="run", verbose=0)
    assert weights(agent) == weights(whole)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["DQN", "PPO"])
def test_five_million_steps_need_no_more_memory_and_no_more_tracing(name, monkeypatch):
    settings = {"buffer_size": 200_000, "train_freq": 64} if name == "DQN" else {"n_epochs": 2}
    agent = getattr(kerasrl, name)(
        "CartPole-v1", seed=0, n_envs=64, hidden=32, eval_freq=100_000, **settings
    )
    agent.fit(500_000, out="run", verbose=0)
    traced, make, sizes = [], tf.Graph.__init__, []
    monkeypatch.setattr(tf.Graph, "__init__", lambda graph: traced.append(make(graph)))

    class Weigh(kerasrl.callbacks.Callback):
        def on_log(self, steps, logs):
            sizes.append(psutil.Process().memory_info().rss)

    agent.fit(4_500_000, out="run", callbacks=[Weigh()], verbose=0)
    print(f"{name}: from {sizes[0] / 1e6:.0f} MB to {max(sizes) / 1e6:.0f} MB")
    assert not traced
    assert max(sizes) < 1.03 * sizes[0]
    tf.function(lambda: 1)()
    assert traced
