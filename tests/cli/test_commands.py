import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import kerasrl
from tests.small import SMALL, slow_among, weights


@pytest.fixture(autouse=True)
def _config(_in_a_fresh_folder):
    values = {"agent": "dqn", "env": "tests.envs:Signs-v0", "steps": 400, "n_envs": 4, **SMALL}
    Path("small.yaml").write_text(json.dumps(values))


def test_train_resume_evaluate_and_record(run):
    code, out, _ = run("train small.yaml --steps 200 --out run")
    assert code == 0
    assert out.splitlines()[-2].startswith("Score: ")
    assert out.splitlines()[-1] == f"Checkpoint: {Path('run/checkpoint.h5')}"
    assert run("resume run")[:2] == (
        0,
        "run is at its planned end, step 200. --steps N trains N more.\n",
    )
    assert run("resume run --steps 100 --set gamma=0.5")[0] == 0
    assert (
        yaml.safe_load(Path("run/config.yaml").read_text()).items()
        > {"steps": 300, "gamma": 0.5}.items()
    )

    assert "passed again as env= (or --env)" in run("evaluate run")[0]
    _, out, err = run("evaluate run --env tests.envs:Signs-v0 --episodes 3 --json")
    assert json.loads(out)["lengths"] == [5, 5, 5]
    assert "best.h5" in err
    assert run("record run --env tests.envs:Signs-v0 --episodes 3 --out demos.h5")[0] == 0
    assert kerasrl.Demonstrations.load("demos.h5").player == "a DQN agent"
    assert "never written over" in run("record run --out demos.h5")[0]
    assert "never written over" in run("train small.yaml --out run")[0]


def test_each_run_gets_a_folder_of_its_own(run):
    for _ in range(2):
        assert run("train --agent dqn --env CartPole-v1 --steps 16")[0] == 0
    names = sorted(path.name for path in Path("runs").iterdir())
    assert names == ["cartpole-v1-dqn-1", "cartpole-v1-dqn-2"]


def test_list_and_config(run):
    assert "lunar_lander/dqfd" in run("list")[1]
    printed = run("config cartpole/dqn --set gamma=0.5")[1]
    assert (
        "# Discount on each later step's reward. (at least 0, at most 1)\ngamma: 0.5\n" in printed
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train", "Name a config"),
        ("train cartpole/dqm", "Did you mean 'cartpole/dqn'"),
        ("train --agent dqn", "No environment is named"),
        ("train --agent dqn --env CartPol-v1", "CartPol"),
        ("train cartpole/dqn --set gama=0.9", "Did you mean 'gamma'"),
        ("train cartpole/dqn --set gamma", "KEY=VALUE"),
        ("train cartpole/dqn --set gamma=2", "less than or equal to 1"),
        ("train cartpole/dqn --steps many", "steps must be a whole number"),
        ("train lunar_lander/dqfd --set demos=cartpole", "recorded on CartPole-v1"),
        ("resume nowhere", "run folder or pretrained agent nowhere"),
        ("resume .", "isn't a run folder"),
        ("evaluate small.yaml", "damaged, or isn't a kerasrl checkpoint"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, line, message):
    code, out, _ = run(line)
    assert code.startswith("Error: ")
    assert message in code
    assert (out, list(Path().iterdir())) == ("", [Path("small.yaml")])


@pytest.mark.parametrize(
    "line", ["--help", "list", "config cartpole/dqn", "train cartpole/dqn --set gamma=2"]
)
def test_quick_answers_do_not_import_tensorflow(python, line):
    code = f"""
import sys, kerasrl.cli
sys.argv[1:] = {line.split()}
try:
    kerasrl.cli.main()
except SystemExit:
    print("tensorflow" in sys.modules)"""
    assert python(code).endswith("False\n")


def started(line):
    command = [sys.executable, "-m", "kerasrl", *line.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_an_error_is_all_that_reaches_standard_error():
    process = started("train small.yaml --env tests.envs:Counter-v0 --set env_kwargs.nan=reward")
    _, err = process.communicate()
    assert process.returncode == 1
    assert err == "Error: Counter-v0 gave a reward of nan. Training stopped at step 396.\n"


@pytest.mark.parametrize("number", slow_among([signal.SIGINT, signal.SIGTERM], [signal.SIGTERM]))
def test_a_signalled_run_resumes_to_the_same_weights(run, number):
    settings = "--env CartPole-v1 --steps 10000000 --set checkpoint_seconds=0.1"
    process = started(f"train small.yaml {settings} --out run")
    while not Path("run/best.h5").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(number)
    _, err = process.communicate()
    assert process.returncode == 128 + number
    assert err.strip().endswith("To go on: kerasrl resume run")

    assert run("resume run --steps 300")[0] == 0
    resumed, unbroken = kerasrl.load("run"), kerasrl.build("small.yaml", env="CartPole-v1")
    unbroken.fit(resumed.steps, verbose=0)
    assert weights(resumed) == weights(unbroken)


def test_set_can_name_the_environment_of_a_saved_agent(run):
    code, _, _ = run("evaluate cartpole/dqn --set env=CartPol-v1")
    assert "Can't make the environment 'CartPol-v1'" in code
