import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

from kerasrl import Demonstrations
from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import Layout
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import DemonstrationsError, SettingsError
from kerasrl.replay.store import NO_TARGET, STEP, TERMINAL, Store
from tests.demonstrations import files
from tests.demonstrations.files import IS_LAST, LENGTHS, ROWS, SEEN, STOPS, TERMINATED

BOX, ACTIONS = spaces.Box(-9, 9, (2,)), Actions(spaces.Discrete(3))
UNKNOWN = np.full(len(LENGTHS), NO_TARGET)
CUT_BLIND, CUT_SEEN = (np.where(TERMINATED, TERMINAL, cut) for cut in (NO_TARGET, STEP))


def stored(demos, space=BOX):
    layout = Layout(space)
    return Store.of_episodes(matched(demos, layout, ACTIONS, "TheEnv"), layout, ACTIONS)


def last_kinds(demos):
    return stored(demos).kind[demos.episodes.last_rows - 1].tolist()


@pytest.mark.parametrize(
    ("write", "ends"),
    [
        (files.stable_baselines, UNKNOWN),
        (files.imitation, UNKNOWN),
        (files.d3rlpy_1, CUT_BLIND),
        (files.d3rlpy_2, CUT_BLIND),
        (files.d4rl, CUT_SEEN),
        (files.plain_npz, CUT_BLIND),
        (files.robomimic, UNKNOWN),
        (files.minari, CUT_SEEN),
    ],
)
def test_a_format_is_known_by_its_contents_and_gives_the_right_targets(write, ends):
    demos = Demonstrations.load(Path(write()).rename("no_hint.csv"))
    store = stored(demos, spaces.Dict(pos=BOX) if write is files.robomimic else BOX)
    [seen] = store.frames.values()
    assert demos.episodes.lengths.tolist() == LENGTHS.tolist()
    assert demos.returns.tolist() == files.RETURNS.tolist()
    assert (seen[ROWS] == SEEN[ROWS]).all()
    assert (store.action[ROWS] == files.ACTIONS).all()
    assert store.kind[ROWS[IS_LAST]].tolist() == ends.tolist()
    assert (store.kind[ROWS[~IS_LAST]] == STEP).all()
    after_a_cut = ROWS[IS_LAST][ends == STEP] + 1
    assert (seen[after_a_cut] == SEEN[after_a_cut]).all()


def test_the_user_can_say_how_episodes_ended():
    assert last_kinds(Demonstrations.load(files.imitation(), time_limit=5)) == CUT_SEEN.tolist()
    demos = Demonstrations.load(files.stable_baselines(), terminal=True)
    assert set(last_kinds(demos)) == {TERMINAL}
    assert demos.notes == ("As you said, ends that the file doesn't explain are terminal.",)
    assert last_kinds(Demonstrations.load(files.d4rl(), terminal=True)) == CUT_SEEN.tolist()


def test_an_unknown_end_stays_unknown_when_saved():
    Demonstrations.load(files.imitation()).save("ours.h5")
    demos = Demonstrations.load("ours.h5")
    assert last_kinds(demos) == UNKNOWN.tolist()
    assert "time limits too" in demos.notes[0]


def test_an_unfinished_last_episode_is_kept():
    flags = files.IS_TERMINAL & (np.arange(files.STEPS) < STOPS[-2])
    demos = Demonstrations.load(files.plain_npz(terminals=flags))
    assert (demos.steps, last_kinds(demos)[-1]) == (files.STEPS, NO_TARGET)


@pytest.mark.parametrize(
    ("flags", "ends"),
    [
        ({"terminals": None, "timeouts": None, "dones": IS_LAST}, UNKNOWN),
        ({"terminals": None, "dones": IS_LAST}, CUT_BLIND),
        ({"terminals": IS_LAST}, CUT_BLIND),
        ({"terminals": IS_LAST, "timeouts": None}, CUT_BLIND),
    ],
)
def test_a_flag_that_may_be_a_time_limit_is_not_terminal(flags, ends):
    assert last_kinds(Demonstrations.load(files.plain_npz(**flags))) == ends.tolist()


def test_next_observations_show_unmarked_time_limits():
    assert last_kinds(Demonstrations.load(files.d4rl(timeouts=None))) == CUT_SEEN.tolist()


def test_missing_rewards_are_not_zero():
    demos = Demonstrations.load(files.imitation(rews=None))
    assert np.isnan(demos.returns).all()
    assert set(stored(demos).kind[ROWS]) == {NO_TARGET}


def test_d3rlpy_tuples_are_kept():
    arrays = {"num_episodes": 1, "actions_0": [[0.5]], "rewards_0": [[1]], "terminated_0": True}
    arrays |= {"observations_0_0": [[1, 2]], "observations_0_1": [[3]]}
    space = Demonstrations.load(files.write("t.h5", arrays)).observation_space
    assert [inner.shape for inner in space] == [(2,), (1,)]


def test_the_environment_that_minari_names_is_not_imported():
    Path("planted.py").write_text("")
    spec = json.dumps({"id": "planted:X-v0", "entry_point": "planted:X"})
    assert len(Demonstrations.load(files.minari({"env_spec": spec}))) == len(LENGTHS)
    assert "planted" not in sys.modules


def test_a_folder_joins_formats_and_names_what_it_leaves_out():
    files.d4rl(), files.stable_baselines(), files.write("weights.npz", {"w": [1]})
    with pytest.warns(UserWarning, match="weights.npz holds no demonstrations"):
        assert Demonstrations.load(".").returns.tolist() == files.RETURNS.tolist() * 2


def test_a_file_without_spaces_joins_a_recording_in_either_order():
    recorded, read = Demonstrations.load("mountain_car"), Demonstrations.load(files.d3rlpy_2())
    for both in (read + recorded, recorded + read):
        assert (both.env_id, both.observation_space) == (
            recorded.env_id,
            recorded.observation_space,
        )
        assert both.steps == recorded.steps + files.STEPS
    with pytest.raises(DemonstrationsError, match="different environments.*action of 3"):
        recorded + Demonstrations.load(files.d4rl(actions=files.ACTIONS + 1))


def test_options_for_tables_are_not_ignored_elsewhere():
    with pytest.raises(SettingsError, match="for CSV files"):
        Demonstrations.load(files.d4rl(), actions={"open": 0})


@pytest.mark.skipif("KERASRL_SAMPLES" not in os.environ, reason="needs the public samples")
@pytest.mark.parametrize(
    ("name", "episodes", "steps", "mean_return", "terminated"),
    [
        ("sb2_expert_cartpole.npz", 100, 49_527, 495.27, 0),
        ("imitation_pendulum.npz", 56, 11_200, -189.401, 0),
        ("d3rlpy_v1_cartpole.h5", 1_582, 99_866, 63.126, 1_448),
        ("d3rlpy_v1_pendulum.h5", 500, 99_500, -180.481, 0),
    ],
)
def test_public_files(name, episodes, steps, mean_return, terminated):
    demos = Demonstrations.load(Path(os.environ["KERASRL_SAMPLES"], "demos", name))
    assert (len(demos), demos.steps) == (episodes, steps)
    assert demos.returns.mean() == pytest.approx(mean_return, abs=1e-3)
    assert demos.episodes.terminated.sum() == terminated


def test_an_episode_that_minari_had_not_finished_writing_is_left_out():
    demos = Demonstrations.load(
        files.minari({"total_episodes": 11}, **{"episode_11/rewards": None})
    )
    assert demos.returns.tolist() == files.RETURNS[:11].tolist()
    assert "1 episode(s) beyond total_episodes" in demos.notes[0]
