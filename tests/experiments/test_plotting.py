from pathlib import Path

import numpy as np
import pytest
import yaml

from kerasrl import Demonstrations
from kerasrl.experiments.plotting import plot


def make_run(name, scores, start=10, demos=None, **config):
    """A run folder with an evaluation every 10 steps, and a row with none before each."""
    Path(name).mkdir(parents=True)
    config = {"agent": "dqn", "env": "CartPole-v1", "seed": name, "steps": len(scores)} | config
    if demos:
        demos.save(f"{name}/demonstrations.h5")
        config["demos"] = "demonstrations.h5"
    Path(name, "config.yaml").write_text(yaml.safe_dump(config))
    rows = ["steps,seconds,mean_return,eval_return"]
    for steps, score in zip(range(start, 1000, 10), scores, strict=False):
        rows += [f"{steps},{steps / 10},7,", f"{steps},{steps / 10},7,{score}"]
    Path(name, "metrics.csv").write_text("\n".join(rows) + "\n")


def labels(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def solid(axes):
    return [line.get_xydata().tolist() for line in axes.lines if line.get_linestyle() == "-"]


def test_seeds_pool_into_a_band_and_other_settings_dont():
    make_run("runs/a", [1, 2], gamma=0.9)
    make_run("runs/b", [3, 6], gamma=0.9)
    make_run("runs/c", [5, 5], gamma=0.5)
    (axes,) = plot(["runs", "runs/a/"]).axes
    assert labels(axes) == ["DQN, gamma=0.9, 2 seeds", "DQN, gamma=0.5"]
    assert solid(axes) == [[[10, 2], [20, 4]], [[10, 5], [20, 5]]]
    corners = {tuple(point) for point in axes.collections[0].get_paths()[0].vertices}
    assert corners == {(10, 1), (10, 3), (20, 2), (20, 6)}
    assert solid(plot("runs/c", x="seconds", y="mean_return").axes[0]) == [[[1, 7], [2, 7]]]


def test_an_unfinished_seed_ends_the_solid_line_and_an_empty_run_is_left_out():
    make_run("a", [1, 2, 3])
    make_run("b", [3, 4])
    make_run("c", [])
    with Path("b/metrics.csv").open("a") as table:
        table.write("30,3,7,9")
    with pytest.warns(UserWarning, match="c has logged no eval_return"):
        (axes,) = plot(["a", "b", "c"]).axes
    assert solid(axes) == [[[10, 2], [20, 3]]]
    assert axes.lines[0].get_linestyle() == ":"
    assert axes.lines[0].get_ydata().tolist() == [2, 3, 3]


def test_demonstrators_and_cloning_are_lines_and_environments_are_panels():
    car = Demonstrations.load("mountain_car")
    for name, demos, score in [("a", car, -150), ("b", car, -130), ("c", car[:1], -99)]:
        make_run(name, [score], 0, demos, agent="bc", env="MountainCar-v0")
    make_run("d", [1, 2])
    cars, poles = plot(".").axes
    heights = {style: [] for style in ("--", "-.")}
    for line in cars.lines:
        heights[line.get_linestyle()] += line.get_ydata()[1:] if len(line.get_ydata()) > 1 else []
    assert heights["-."] == [-140, -99]
    assert heights["--"] == sorted({car.returns.mean(), car.returns[0]})
    assert (poles.get_title(), labels(poles)) == ("CartPole-v1", ["DQN"])
    assert labels(plot("d", demos="cartpole").axes[0])[1] == "demonstrator, 500"


def test_without_evaluations_the_training_return_is_drawn():
    make_run("a", [np.nan, np.nan])
    assert plot("a").axes[0].get_ylabel() == "training return"


def test_the_command_needs_no_tensorflow_keeps_text_and_writes_over_nothing(python):
    make_run("_a $\\frac$", [1, 2])
    Path("_a $\\frac$/config.yaml").unlink()
    Path("curves-1.png").write_text("mine")
    out = python(
        "import sys; from kerasrl.cli import app\n"
        "app(['plot', '.', '--title', r'$\\nope$'], standalone_mode=False)\n"
        "assert 'tensorflow' not in sys.modules"
    )
    assert out == "Saved curves-2.png\n"
    assert Path("curves-2.png").read_bytes().startswith(b"\x89PNG")
    assert labels(plot(".").axes[0]) == ["_a $\\frac$"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "no run folder nowhere"),
        ("a/config.yaml", "isn't a run folder, or a table"),
        ("a --y lose", "There are: eval_return, mean_return"),
        ("a --x days", "x must be one of"),
        ("a --out a.gif", "must end in .png"),
        ("a --out old.png", "already exists"),
        ("a --demos acrobot", "none of the runs is"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, run):
    make_run("a", [1])
    Path("old.png").touch()
    assert message in run(f"plot {arguments}")[0]
