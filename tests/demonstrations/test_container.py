from pathlib import Path

import numpy as np
import pytest

from kerasrl import Demonstrations
from kerasrl.errors import DemonstrationsError, FileError, KerasRLError
from kerasrl.settings import shipped
from tests.envs import Counter, Doors, Signs, read_sign

ARRAYS = {
    "observations": np.arange(12.0).reshape(6, 2),
    "actions": [0, 1, 0, 1, 0, 1],
    "rewards": [1, 2, 3, 4, 5, 6],
    "terminated": [1, 0, 0, 0, 0, 0],
    "truncated": [0, 0, 1, 0, 0, 0],
}


def test_a_one_step_episode_and_an_unfinished_last_one_are_kept():
    demos = Demonstrations.from_arrays(**ARRAYS)
    assert (len(demos), demos.steps, demos.returns.tolist()) == (3, 6, [1, 5, 15])


def test_slices_and_sums_count_episodes():
    demos = Demonstrations.from_arrays(**ARRAYS)
    assert (demos[1:] + demos[0]).returns.tolist() == [5, 15, 1]
    assert demos[demos.returns > 4][0].episodes.frames["observation"][:2, 0].tolist() == [2, 4]
    assert [one.steps for one in demos] == [1, 2, 3]


def test_recording_keeps_each_observation_and_the_last():
    demos = Demonstrations.record(Counter, lambda _: 1, episodes=2)
    assert demos.episodes.frames["observation"].ravel().tolist() == [0, 1, 2, 3] * 2
    assert demos.returns.tolist() == [6, 6]
    assert "script" in demos.player


def test_recording_keeps_masks():
    masks = Demonstrations.record(Doors, lambda _: 1, episodes=1).episodes.frames["mask"]
    assert (masks == Doors.masks).all()


def test_a_seed_repeats_a_recording():
    def signs(seed):
        return Demonstrations.record(Signs, read_sign, 4, seed).episodes.actions.tolist()

    assert signs(1) == signs(1) != signs(2)


def test_saving_loses_nothing_and_a_folder_joins_its_files():
    demos = Demonstrations.record(lambda: Signs("nested"), lambda _: 0, episodes=3, seed=0)
    demos[:2].save("all/a.h5")
    demos[2:].save("all/b.h5")
    assert repr(Demonstrations.load(Path("all")).get_state()) == repr(demos.get_state())


def test_shipped_demonstrations_are_good_and_say_who_played():
    least = {"acrobot": -100, "cartpole": 500, "lunar_lander": 200, "mountain_car": -125}
    least |= {"lunar_lander_continuous": 200, "mountain_car_continuous": 90}
    assert shipped.demonstrations().keys() == {*least, "pong"}
    for name, score in least.items():
        demos = Demonstrations.load(name)
        assert len(demos) == 10
        assert demos.returns.mean() >= score
        assert demos.player.startswith("a script")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": [1, 2]}, r"rewards has shape \(2,\), but there are 6 actions"),
        ({"rewards": [1, 2, np.nan, 4, 5, 6]}, r"rewards\[2\] is nan"),
        ({"observations": np.zeros((7, 2))}, "needs 6, or 9"),
        ({"observations": [[1], [1, 2]] * 3}, "same shape"),
        ({"terminated": [0, 0, 2, 0, 0, 0]}, "only true and false"),
        ({"actions": []}, "actions is empty"),
        ({"actions": list("abcdef")}, "array of numbers"),
    ],
)
def test_wrong_arrays_name_the_cause(change, message):
    with pytest.raises(KerasRLError, match=message):
        Demonstrations.from_arrays(**(ARRAYS | change))


def test_different_environments_are_not_joined():
    with pytest.raises(DemonstrationsError, match="different environments"):
        Demonstrations.load("cartpole") + Demonstrations.load("acrobot")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(FileError, match="Did you mean 'lunar_lander'"):
        Demonstrations.load("lunarlander")


def test_the_best_episodes_keep_their_order():
    demos = Demonstrations.from_arrays(**ARRAYS | {"rewards": [9, 1, 1, 5, 5, 5]})
    assert demos.best(2).returns.tolist() == [9, 15]
    assert demos.best(share=0.1).returns.tolist() == [15]
    unpaid = Demonstrations.from_arrays(**ARRAYS | {"rewards": None})
    assert (unpaid + demos).best(99).returns.tolist() == [9, 2, 15]
    with pytest.raises(DemonstrationsError, match="none is best"):
        unpaid.best(1)
