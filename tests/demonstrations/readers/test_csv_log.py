import re
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import kerasrl
from kerasrl import Demonstrations
from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import Layout
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import DemonstrationsError, KerasRLError

CLEAN = """episode,x,y,action,reward,terminated
1,0.5,1250.125,0,-1.5,0
1,0.25,-2,2,0.5,1
2,1.125,3,1,2,0
"""
SEEN = [[0.5, 1250.125], [0.25, -2], [1.125, 3]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *ROWS = CLEAN.splitlines()


def load(text, **options):
    Path("log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Demonstrations.load("log.csv", **options)


def with_column(name, *cells, rows=ROWS):
    return "\n".join(f"{a},{b}" for a, b in zip([name, *cells], [HEADER, *rows], strict=True))


def seen(demos, space=None):
    if space is None:
        return demos.episodes.frames["observation"][demos.episodes.step_rows].tolist()
    episodes = matched(demos, Layout(space), Actions(spaces.Discrete(3)), "TheEnv")
    return {key: values[0].tolist() for key, values in episodes.frames.items()}


SAVED_AS = {
    "clean": CLEAN,
    "european": EUROPEAN,
    "thousands": EUROPEAN.replace("1250", "1.250"),
    "quoted commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "tabs, utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("y", "Höhe (°)").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces": "# " + CLEAN.replace(",", "  "),
    "padded": CLEAN.upper().replace(",", " , "),
    "title": "Action log, plant 7\n,,,\n" + CLEAN.replace("\n", "\n\n,,,,,\n  \n") + "# end",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "words": CLEAN.replace(",0\n", ",No\n").replace(",1\n", ",TRUE\n"),
    "letters": CLEAN.replace(",0\n", ",n\n").replace(",1\n", ",Y\n"),
    "minus signs": CLEAN.replace("-1.5", "(1.5)").replace("-2", "\u22122"),
    "header again": "\n".join([HEADER, *ROWS[:2], HEADER, ROWS[2]]),
    "episode said once": CLEAN.replace("1,0.25", ",0.25"),
    "pandas index": with_column("", 0, 1, 2),
    "time stamps": with_column("Time", "9:00:01", "9:00:02", "9:00:03"),
    "epoch": with_column("timestamp", 1700000001, 1700000002, 1700000003),
    "newest first": with_column("date", "13.1.2024", "12.1.2024", "1.1.2024", rows=ROWS[::-1]),
    "side by side": with_column("step", 0, 0, 1, rows=[ROWS[0], ROWS[2], ROWS[1]]),
    "remarks": with_column("remark", "", '"slow, then fast"', "ok"),
    "lists": re.sub(r"(?m)^(\d),([^,]+),([^,]+)", r'\1,"[\2, \3]"', CLEAN).replace("x,y", "obs"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_was_saved_the_result_is_the_same(form):
    demos = load(SAVED_AS[form])
    assert seen(demos) == SEEN
    assert demos.episodes.actions.tolist() == [0, 2, 1]
    assert demos.returns.tolist() == [-1, 2]
    assert demos.episodes.terminated.tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("-2", ""), "line 3, y is blank"),
        ("Title\n\n" + CLEAN.replace("-2", "n/a"), "line 5, y is 'n/a'"),
        (CLEAN.replace("-1.5", "NaN"), "line 2, reward is 'NaN'"),
        (CLEAN.replace("0.25", "0,25"), "Line 3 has more cells"),
        ("x;action\n1,250;0\n2;1", "line 2, x is 1,250, which may be 1.25 or 1250"),
        ("x,action\n1,open\n2,shut", "actions={'open': N, 'shut': N})"),
        (CLEAN.replace("action", "valve"), "columns={'action': 'NAME'}"),
        (CLEAN.replace("y", "x"), "Two columns are named x"),
        (CLEAN.replace("0.5,1\n", "0.5,7\n"), "line 3, terminated is 7"),
        (CLEAN.replace("-1.5,0", "-1.5,1"), "line 2, episode is marked as ended"),
        ("episode,x,action\n1,0,0\n2,0,0\n1,0,0", "line 4, episode returns to an earlier"),
        (CLEAN.replace("0.25", '"0.25'), "never closed"),
        (HEADER, "no rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, cause):
    with pytest.raises(KerasRLError, match=f"log.csv.*{re.escape(cause)}"):
        load(text)


def test_done_alone_ends_episodes_but_is_not_terminal():
    episodes = load("x,action,reward,done\n1,0,-1,0\n2,0,-1,1\n3,0,-1,0").episodes
    assert episodes.lengths.tolist() == [2, 1]
    assert not (episodes.terminated | episodes.has_last_observation).any()


def test_a_blank_reward_is_missing_and_not_zero():
    assert np.isnan(load(CLEAN.replace("-1.5", "")).returns).tolist() == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "x,action,reward,truncated\n1,0,1,0\n2,0,1,1\n3,,,\n4,0,1,0\n5,,,1",
        "x,action,reward,next_x,truncated\n1,0,1,2,0\n2,0,1,3,1\n4,0,1,5,1",
    ],
)
def test_last_observations_are_kept(text):
    episodes = load(text).episodes
    assert episodes.frames["observation"].ravel().tolist() == [1, 2, 3, 4, 5]
    assert episodes.has_last_observation.tolist() == [True, True]


def test_numbered_columns_go_in_order_and_others_are_left_out():
    demos = load("obs_10,obs_2,humidity,action_1,action_0\n10,2,77,0.5,0.25")
    assert (seen(demos), demos.episodes.actions.tolist()) == ([[2, 10]], [[0.25, 0.5]])
    assert demos.columns.left_out == ["humidity"]


def test_columns_and_labels_can_be_mapped():
    demos = load(
        "Y,X,Heat,Valve,Gain\n1,2,3,Open,5\n4,5,6,shut ,6",
        columns={"pose": ["x", "y"], "oven.heat": "heat", "action": ["valve"], "reward": "gain"},
        actions={"open": 2, "shut": 0},
    )
    space = spaces.Dict(pose=spaces.Box(0, 9, (2,)), oven=spaces.Dict(heat=spaces.Discrete(9)))
    assert seen(demos, space) == {"observation['oven']['heat']": 3, "observation['pose']": [2, 1]}
    assert (demos.episodes.actions.tolist(), demos.returns.tolist()) == ([2, 0], [11])
    with pytest.raises(DemonstrationsError, match="no column 'Valv'.*Did you mean 'Valve'"):
        Demonstrations.load("log.csv", columns={"action": "Valv", "pose": ["x"]})


def test_columns_find_the_keys_of_a_dict_after_saving_too():
    load("Pos_1,pos_0,arm.grip,time,extra,action\n1,2,3,4,5,0").save("log.h5")
    box, number = spaces.Box(0, 9, (2,)), spaces.Discrete(9)
    space = spaces.Dict(pos=box, arm=spaces.Dict(grip=number), time=number)
    assert list(seen(Demonstrations.load("log.h5"), space).values()) == [[2, 1], 3, 4]
    with pytest.raises(DemonstrationsError, match="needs speed_0 to speed_1"):
        seen(Demonstrations.load("log.h5"), spaces.Dict(speed=box))
    with pytest.raises(DemonstrationsError, match=r"4 observation column.*left out: time"):
        seen(Demonstrations.load("log.h5"), box)


def test_joined_tables_line_up_by_name():
    both = load("x,y,action\n1,2,0") + load("Y,X,action\n4,3,0")
    assert seen(both) == [[1, 2], [3, 4]]
    with pytest.raises(DemonstrationsError, match="columns x, y and x, z"):
        both + load("x,z,action\n1,2,0")


def test_an_agent_takes_the_file_and_keeps_it_in_its_checkpoint():
    load(CLEAN)
    space = spaces.Dict(y=spaces.Box(-9, 2000, ()), x=spaces.Box(0, 9, (1,)))
    kerasrl.DQfD(observation_space=space, action_space=spaces.Discrete(3), demos="log.csv").save(
        "a.h5"
    )
    Path("log.csv").unlink()
    assert kerasrl.load("a.h5").demonstrated().frames["observation['y']"][0] == 1250.125
