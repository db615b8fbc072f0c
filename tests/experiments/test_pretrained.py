import re
from pathlib import Path

import pytest

import kerasrl
from kerasrl.errors import FileError
from kerasrl.settings import shipped
from tests.small import small

PAGE = (Path(__file__).parents[2] / "docs/pretrained.md").read_text(encoding="utf-8")
LISTED = {
    name: [float(x) for x in figures.split("|")]
    for name, figures in re.findall(r"^\| `(.+)` \| [\d,]+ \|(.+)\|$", PAGE, re.MULTILINE)
}


def test_every_config_but_pongs_comes_trained_and_listed_in_under_10_mb():
    agents = shipped.agents()
    assert agents.keys() == LISTED.keys() == {x for x in shipped.configs() if "pong" not in x}
    assert sum(path.stat().st_size for path in agents.values()) < 10e6


@pytest.mark.parametrize("name", LISTED)
def test_it_plays_as_listed(name):
    score, _, deviation, later = LISTED[name]
    assert kerasrl.load(name).evaluate(9, seed=7).mean_return >= score - deviation
    assert later >= score


def test_a_file_of_the_same_name_comes_first_and_a_near_miss_is_named():
    with pytest.raises(FileError, match="Did you mean 'cartpole/dqn'"):
        kerasrl.load("cartpole/dqnn")
    with pytest.raises(FileError, match="ships as a config alone"):
        kerasrl.load("pong/dqn")
    small().save("cartpole/dqn/checkpoint.h5")
    assert kerasrl.load("cartpole/dqn").steps == 0


def test_the_command_line_trains_one_on_into_a_new_folder(run):
    before = shipped.agents()["cartpole/dqn"].read_bytes()
    assert "--out RUN" in run("resume cartpole/dqn --steps 64")[0]
    assert run("resume cartpole/dqn --steps 64 --out more")[0] == 0
    assert kerasrl.load("more").steps == kerasrl.load("cartpole/dqn").steps + 64
    assert shipped.agents()["cartpole/dqn"].read_bytes() == before
