import multiprocessing
import os
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from hypothesis import settings

from kerasrl import cli

ROOT = Path(__file__).parents[1]

# As the command line sets it. Tests run side by side, and compare weights between processes.
os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1"  # tests mostly wait for compiling

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def without_xla(monkeypatch):
    """For tests of what surrounds learning, whose few updates take less time than compiling."""
    import tensorflow as tf

    function = tf.function
    monkeypatch.setattr(tf, "function", lambda *f, jit_compile=None, **rest: function(*f, **rest))
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


@pytest.fixture
def python():
    """Runs code in a new process, and returns what it printed."""

    def run(code):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def new_process():
    """Runs code in a new process that has imported Keras and nothing of ours, which is quicker."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["keras"])

    def run(code):
        with ProcessPoolExecutor(1, context) as pool:
            pool.submit(exec, code, {}).result()

    return run


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command line in this process. Returns its exit value, and what it printed."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["kerasrl", *shlex.split(line, comments=True)])
        monkeypatch.setattr(sys, "path", sys.path.copy())
        handler = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        signal.signal(signal.SIGTERM, handler)
        return stopped.value.code, *capsys.readouterr()

    return run
