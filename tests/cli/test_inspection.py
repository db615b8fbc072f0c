import json
from pathlib import Path

from tests.demonstrations import files
from tests.small import small


def test_demonstrations_are_described_with_what_was_assumed(run):
    code, out, _ = run(f"inspect {files.stable_baselines()}")
    assert code == 0
    assert "Stable-Baselines" in out
    assert "no end flag" in out
    facts = json.loads(run("inspect sb.npz --time-limit 5 --json")[1])
    assert (facts["episodes"], facts["returns"]["mean"]) == (12, files.RETURNS.mean())
    assert facts["ends"] == {"terminated": 10, "truncated": 2, "unknown": 0}


def test_a_table_shows_its_columns_in_order_and_those_left_out(run):
    Path("log.csv").write_text("time,y,x,valve,note\n1,2,3,open,fine")
    out = run("inspect log.csv --columns pose=x,y --columns action=valve --actions open=0")[1]
    assert "pose: x, y" in out
    assert "Columns left out   time, note" in out
    assert "no reward" in out


def test_a_run_and_a_shipped_name_are_described_without_tensorflow(python):
    small("CartPole-v1", "DQfD", demos="cartpole", gamma=0.875).save("run/checkpoint.h5")
    out = python(
        "import sys; from kerasrl.cli.inspection import inspect\n"
        "for name in ('run', 'run/checkpoint.h5', 'acrobot'): inspect(name)\n"
        "assert 'tensorflow' not in sys.modules"
    )
    assert out.count("gamma=0.875") == out.count("10 episodes of CartPole-v1") == 2
    assert "Acrobot-v1" in out


def test_a_missing_file_is_an_error(run):
    assert "Did you mean 'cartpole'" in run("inspect cartpol")[0]
