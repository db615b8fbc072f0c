import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from kerasrl import Demonstrations
from kerasrl.errors import FileError
from tests.demonstrations import files
from tests.envs import Doors, Signs

minari = pytest.importorskip("minari")


@pytest.fixture(autouse=True)
def _local_datasets(monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "local"))


def test_minari_reads_ours():
    demos = Demonstrations.load("mountain_car")
    demos.save_minari("car/script-v0")
    dataset = minari.load_dataset("car/script-v0")
    assert list(minari.list_local_datasets()) == ["car/script-v0"]
    assert [episode.rewards.sum() for episode in dataset] == demos.returns.tolist()
    assert (dataset[9].observations == demos[9].episodes.frames["observation"]).all()
    assert (dataset.total_steps, dataset[0].terminations[-1]) == (demos.steps, True)
    assert dataset.recover_environment().observation_space == dataset.observation_space


@pytest.mark.parametrize(
    "make",
    [
        lambda: Demonstrations.record(lambda: Signs("nested"), lambda _: 0, 3, seed=0),
        lambda: Demonstrations.record(Doors, lambda _: 1, 2, seed=0),
        lambda: Demonstrations.load("mountain_car_continuous")[:2],
        lambda: Demonstrations.load(files.stable_baselines(rewards=None)),
        lambda: Demonstrations.load(files.d3rlpy_1()),
    ],
)
def test_nothing_is_lost_or_made_up_on_the_way_back(make):
    demos = make()
    folder = demos.save_minari("my set")
    back = Demonstrations.load(folder)
    np.testing.assert_equal(back.episodes._asdict(), demos.episodes._asdict())
    assert (back.observation_space, back.action_space) == (
        demos.observation_space,
        demos.action_space,
    )
    assert (back.env_id, back.player) == (demos.env_id, demos.player)
    assert sum(map(len, minari.MinariDataset(folder / "data"))) == demos.steps


def test_an_environment_gives_the_spaces():
    Demonstrations.load(files.d4rl()).save_minari("car-v0", env="MountainCar-v0")
    assert (
        minari.load_dataset("car-v0").observation_space
        == gym.make("MountainCar-v0").observation_space
    )


def test_a_dataset_is_never_written_over():
    with pytest.raises(FileError, match="already exists"):
        Demonstrations.load("cartpole").save_minari(files.minari())


@pytest.mark.filterwarnings("ignore::UserWarning")  # Minari's, of the author and the like
@pytest.mark.parametrize("jpeg", [True, False])
def test_we_read_what_minari_writes(jpeg):
    pair = spaces.Tuple([spaces.Discrete(20), spaces.Box(-1, 1, (1,))])
    space = spaces.Dict(
        screen=spaces.Box(0, 255, (32, 40, 3), np.uint8), pair=pair, say=spaces.Text(9)
    )
    screens = np.zeros((2, 32, 40, 3), np.uint8)
    screens[1, :16] = 200

    def episode(i):
        seen = {"screen": screens, "pair": ([i, i], np.zeros((2, 1), "f")), "say": ["go", "on"]}
        return minari.data_collector.EpisodeBuffer(
            observations=seen, actions=[1], rewards=[i], terminations=[i < 3], truncations=[i >= 3]
        )

    minari.create_dataset_from_buffers(
        "real/screens-v0",
        [episode(i) for i in range(12)],
        observation_space=space,
        action_space=spaces.Discrete(2),
        jpeg_encoding=jpeg,
    )
    demos = Demonstrations.load("real/screens-v0")
    assert (demos.returns.tolist(), demos.episodes.terminated.sum()) == (list(range(12)), 3)
    assert demos.observation_space["pair"] == pair
    assert (
        np.abs(demos[11].episodes.frames["observation['screen']"] - screens.astype(int)).max() < 4
    )
    assert "say is text" in demos.notes[0]
