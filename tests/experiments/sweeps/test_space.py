from pathlib import Path

import pytest

from kerasrl.experiments.sweeps.space import Space, applied

CONFIG = {"agent": "dqn", "env": "CartPole-v1", "env_kwargs": {"kept": 1}}


def test_a_file_gives_choices_and_ranges_of_each_settings_own_kind():
    Path("space.yaml").write_text("""
learning_rate: {low: 1e-4, high: 1e-2, log: true}
gamma: {low: 0.999, high: 1}
batch_size: {low: 16, high: 1e2}
hidden: [[8], [8, 8], [8]]
env_kwargs.wind: {low: 0, high: 5}
""")
    space = Space.read("space.yaml", CONFIG)
    point = {"learning_rate": 0.00123456, "gamma": 0.99912345, "batch_size": 20, "hidden": 1}
    values = applied(CONFIG, space.settings_at(point | {"env_kwargs.wind": 2}))
    assert values == CONFIG | {
        "env_kwargs": {"kept": 1, "wind": 2},
        "learning_rate": 0.00123,
        "gamma": 0.999123,
        "batch_size": 20,
        "hidden": [8, 8],
    }
    wholes = [name for name, x in space.dimensions.items() if getattr(x, "whole", False)]
    assert wholes == ["batch_size", "env_kwargs.wind"]
    assert len(space.dimensions["hidden"]) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must give, for each setting"),
        ("learning_rat: [0.1]", "Did you mean 'learning_rate'"),
        ("gamma: 0.9", "gamma needs a list of choices"),
        ("gamma: []", "gamma needs a list of choices"),
        ("gamma: {min: 0.5, max: 0.9}", "gamma needs a list of choices"),
        ("gamma: {low: 0.9, high: 0.5}", "low below its high"),
        ("gamma: {low: 0, high: 0.9, log: true}", "above 0"),
        ("gamma: {low: 0.5, high: 2}", "gamma=2.0 can't be used"),
        ("gamma: [0.9, high, 0.5]", "gamma='high' can't be used"),
        ("batch_size: {low: 1.5, high: 9}", "takes whole numbers"),
        ("seed: [1, 2]", "seed can't be searched"),
        ("gamma: [0.9]\ngamma: [0.8]", "set twice"),
    ],
)
def test_a_wrong_space_is_refused_before_anything_starts(text, message, run):
    Path("space.yaml").write_text(text)
    error = run("sweep cartpole/dqn --space space.yaml --out sweep")[0]
    assert message in error
    assert "space.yaml" in error
    assert not Path("sweep").exists()
