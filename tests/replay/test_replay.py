import numpy as np
import pytest
from gymnasium import spaces

from kerasrl import Demonstrations
from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import Layout
from kerasrl.replay.replay import Replay
from kerasrl.replay.store import Store
from kerasrl.settings.dqn import DQNSettings

ACTIONS = Actions(spaces.Discrete(2))
LAYOUT = Layout(spaces.Box(-np.inf, np.inf, ()))


def replay_of(n_steps, demos=None, **settings):
    """Its own observations are 0, 1, 2..., in a ring of 8."""
    store = Store(LAYOUT, ACTIONS, 8)
    store.begin({"observation": np.zeros(1)}, [0])
    demo_store = demos and Store.of_episodes(demos.episodes, LAYOUT, ACTIONS)
    replay = Replay(store, demo_store, [1], DQNSettings.parse(settings), np.random.default_rng(0))
    add(replay, range(n_steps))
    return replay


def add(replay, numbers):
    for number in numbers:
        following = {"observation": np.array([number + 1])}
        replay.own.store.add(np.zeros(1), np.ones(1), np.zeros(1, bool), following)


def seen(batch):
    return batch.frames["observation"].astype(int)


def test_priorities_set_the_shares_and_weights_undo_them():
    settings = {"priority_alpha": 0.5, "priority_eps": 1, "priority_beta": 0.5, "batch_size": 400}
    replay = replay_of(2, prioritized=True, **settings)
    replay.prioritise(
        np.where(seen(replay.sample(1, 0)) == 0, 0.0, -8.0), replay.sampled
    )  # priorities 1 and 3
    batch = replay.sample(1, 0)
    assert np.bincount(seen(batch)[0]).tolist() == [100, 300]
    assert batch.weight == pytest.approx(np.where(seen(batch) == 0, 1, 3**-0.5))
    late = replay.sample(1, 10**9)
    assert late.weight == pytest.approx(np.where(seen(late) == 0, 1, 1 / 3))


def test_a_new_step_enters_at_the_highest_priority():
    replay = replay_of(2, prioritized=True, priority_alpha=1, priority_eps=1, batch_size=700)
    replay.prioritise(np.where(seen(replay.sample(1, 0)) == 0, 0.0, 2.0), replay.sampled)
    add(replay, [2])
    assert np.bincount(seen(replay.sample(1, 0))[0]).tolist() == [100, 300, 300]


def test_uniform_replay_ignores_errors():
    replay = replay_of(2, prioritized=False, batch_size=100)
    replay.prioritise(100.0 * seen(replay.sample(1, 0)), replay.sampled)
    batch = replay.sample(1, 0)
    assert np.bincount(seen(batch)[0]).tolist() == [50, 50]
    assert (batch.weight == 1).all()


def test_demonstrations_keep_their_share_when_the_ring_wraps():
    demos = Demonstrations.from_arrays([-1.0, -2.0], [1, 1], [0, 0], [0, 1])
    replay = replay_of(3, demos, demo_fraction=0.25, batch_size=64)
    replay.sample(1, 0)
    add(replay, range(3, 100))
    batch = replay.sample(3, 0)
    is_demo = batch.imitation > 0
    assert is_demo.sum(axis=1).tolist() == [16] * 3
    assert set(seen(batch)[is_demo]) == {-1, -2}
    assert set(seen(batch)[~is_demo]) == set(range(93, 100))
    assert replay.sample(1, 0, only_demos=True).imitation.all()


def test_their_share_falls_as_own_steps_pile_up():
    demos = Demonstrations.from_arrays([-1.0, -2.0], [1, 1], [0, 0], [0, 1])
    batch = replay_of(70, demos, demo_bonus=8, batch_size=64).sample(1, 70)
    assert batch.imitation[0] == pytest.approx([0] * 56 + [2 / 72] * 8)
