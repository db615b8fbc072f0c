"""On a real Ray, which only kerasrl's own guarded start ever brings up."""

import ipaddress
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import kerasrl
from benchmarks import scaling
from kerasrl.cluster.connection import connected
from kerasrl.cluster.node import Node
from kerasrl.errors import ClusterError
from tests.small import small, weights

ROOT = Path(__file__).parents[2]
OWN_MODULE = """
import gymnasium as gym
from benchmarks.simulator import Simulator
gym.register("Mine-v0", Simulator)
"""
BRIEF = {"steps": 300, "learning_starts": 64, "updates_per_call": 8, "n_envs": 2, "hidden": [16]}


def test_one_private_ray_serves_actors_and_a_sweep_and_leaves_nothing(monkeypatch):
    """One test, since starting Ray is most of its cost."""
    Path("swept_module.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(Path.cwd())
    config = {"agent": "dqn", "env": "swept_module:Mine-v0", **BRIEF}
    alone = kerasrl.DQN(config["env"], seed=0, **{k: x for k, x in BRIEF.items() if k != "steps"})
    alone.fit(300, verbose=0)
    pytest.importorskip("ray.tune")
    others, variables = set(scaling.leftovers()), dict(os.environ)
    handler = signal.getsignal(signal.SIGTERM)

    with connected():
        assert dict(os.environ) == variables
        assert signal.getsignal(signal.SIGTERM) == handler
        found = kerasrl.sweep(config, "sweep", seeds=1, verbose=0)
        assert weights(kerasrl.load("sweep/trial-0/seed-0", env=config["env"])) == weights(alone)
        assert found.rows[0].scores == [alone.evaluate(100, seed=0).mean_return]

        settings = {"n_envs": 2, "vectorize": "ray", "env_kwargs": {"trigger": "trigger"}}
        with closing(small(config["env"], **settings)) as agent:
            agent.fit(2, verbose=0)
            # The replacement is then called through Ray, as an actor on another machine is.
            monkeypatch.setattr(
                "kerasrl.collection.workers.actors.ActorWorker.try_line", lambda _: None
            )
            Path("trigger").write_text("die")
            with pytest.warns(UserWarning, match="died, and was replaced"):
                agent.fit(40, verbose=0)
            assert scaling.audit(agent._store) == (0, 1)
            started = set(scaling.leftovers()) - others
            assert_only_loopback([psutil.Process(), *started])

    assert not any(process.is_running() for process in started)
    assert dict(os.environ) == variables


def assert_only_loopback(processes):
    sockets, commands = [], []
    for process in processes:
        try:
            sockets += process.net_connections("inet")
            commands.append(" ".join(process.cmdline()))
        except psutil.NoSuchProcess:
            continue
    assert sum(one.status == psutil.CONN_LISTEN for one in sockets) >= 3
    for end in (end for one in sockets for end in (one.laddr, one.raddr) if end):
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback
    assert not [line for line in commands if re.search(r"dashboard\.py|^ray::Dashboard", line)]


def test_a_wrong_address_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ClusterError, match="No Ray cluster answers"), connected(address):
            pass
    with pytest.raises(ClusterError, match="HOST:PORT"), connected("auto"):
        pass
    with pytest.raises(ClusterError, match="whole network"):
        Node(ip="127.0.0.2")


def test_a_missing_extra_gets_the_install_command(monkeypatch, run):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert 'pip install ".[ray]"' in run("sweep cartpole/dqn --out sweep")[0]
    assert 'pip install ".[ray]"' in run("train cartpole/dqn --set vectorize=ray")[0]
    assert not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cluster", "faults", "search"])
def test_a_benchmark_that_isnt_timed_meets_its_target(name):
    subprocess.run([sys.executable, "-m", "benchmarks.scaling", name], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupted_sweep_goes_on_to_the_weights_of_train(threads, monkeypatch):
    """The network is wide enough that NumPy would share its products among threads."""
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    monkeypatch.setenv("TF_NUM_INTRAOP_THREADS", str(threads))
    config = ["--agent", "sac", "--env", "Pendulum-v1", "--steps", 6_400, "--set", "n_envs=64"]
    config += ["--set", "hidden=256,256", "--set", "learning_starts=200"]
    sweep = scaling.command("sweep", *config, "--seeds", 1, "--out", "sweep")
    folder = "sweep/trial-0/seed-0"
    with subprocess.Popen(sweep, stderr=subprocess.PIPE, text=True) as first:
        while scaling.logged_steps(folder) < 1_000:
            assert first.poll() is None
            time.sleep(0.05)
        started = psutil.Process(first.pid).children(recursive=True)
        first.send_signal(signal.SIGINT)
        assert "The same command goes on" in first.stderr.read()
    assert not any(process.is_running() for process in started)
    assert 1_000 <= scaling.state_of(folder)["steps"] < 6_400
    subprocess.run(sweep, check=True)
    scaling.timed("train", *config, "--seed", 0, "--out", "alone")
    assert scaling.have_same_weights("alone", folder)


@pytest.mark.slow
def test_the_manuals_local_sweeps_run(run):
    page = (ROOT / "docs/scaling.md").read_text(encoding="utf-8")
    Path("space.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    for line in re.findall(r"^kerasrl (sweep (?!.*--address).*)", page, re.MULTILINE):
        arguments = shlex.split(re.sub(r"(--seeds|--trials) \d+", r"\1 2", line), comments=True)
        assert run(shlex.join([*arguments, "--steps", "600"]))[0] == 0
    assert run("train search/best.yaml")[0] == 0
