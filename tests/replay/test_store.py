import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from kerasrl import Demonstrations
from kerasrl.collection.actions import Actions
from kerasrl.collection.history import Window
from kerasrl.collection.spaces import Layout
from kerasrl.errors import SettingsError
from kerasrl.replay.store import NO_STEP, NO_TARGET, STEP, TERMINAL, Store

ACTIONS = Actions(spaces.Discrete(2))
LAYOUT = Layout(spaces.Box(0, np.inf, ()))
GAMMA = 0.5


def filled(capacity, n_streams, n_steps, seed, history=1):
    """A store of numbered observations, and its twin: {number: (reward, next, terminated)}."""
    random, twin = np.random.default_rng(seed), {}
    store = Store(LAYOUT, ACTIONS, capacity, n_streams, history)
    numbers = iter(range(1, 10**6))

    def fresh():
        return np.array([next(numbers) for _ in range(n_streams)])

    now = fresh()
    store.begin({"observation": now}, range(n_streams))
    for _ in range(n_steps):
        following, rewards = fresh(), random.integers(1, 9, n_streams)
        terminated, truncated = random.random((2, n_streams)) < 0.15
        store.add(np.zeros(n_streams), rewards, terminated, {"observation": following})
        twin |= dict(zip(now, zip(rewards, following, terminated, strict=True), strict=True))
        now = np.where(terminated | truncated, fresh(), following)
        store.begin({"observation": now}, np.flatnonzero(terminated | truncated))
    return store, twin


def naive_fold(twin, number, n):
    total, discount = 0.0, 1.0
    for _ in range(n):
        if number in twin:
            reward, number, terminated = twin[number]
            total += discount * reward
            discount *= 0 if terminated else GAMMA
    return total, discount, number


def folds(store, n):
    rows, numbers = np.flatnonzero(store.kind), store.frames["observation"]
    returns, discounts, reached = store.fold(rows, n, GAMMA)
    triples = zip(returns, discounts, numbers[reached], strict=True)
    return dict(zip(numbers[rows], triples, strict=True))


@given(
    st.integers(12, 40), st.integers(1, 3), st.integers(1, 60), st.integers(1, 6), st.integers(0)
)
def test_folding_never_crosses_an_episode_a_stream_or_the_write_position(
    capacity, n_streams, n_steps, n, seed
):
    store, twin = filled(capacity, n_streams, n_steps, seed)
    folded = folds(store, n)
    assert folded
    assert folded == {number: naive_fold(twin, number, n) for number in folded}


@given(st.integers(16, 200), st.integers(1, 4), st.integers(1, 50), st.integers(0))
def test_a_store_of_another_shape_takes_only_true_steps(capacity, n_streams, n_steps, seed):
    old, twin = filled(60, 3, n_steps, seed)
    new = Store(LAYOUT, ACTIONS, capacity, n_streams)
    new.set_state(old.get_state())
    folded = folds(new, 1)
    assert folded == {number: naive_fold(twin, number, 1) for number in folded}
    if capacity >= 64:
        assert len(folded) >= len(folds(old, 1)) - 2 * n_streams


def test_a_step_whose_outcome_was_not_recorded_has_no_target():
    demos = Demonstrations.from_arrays([1.0, 2.0, 3.0], [0, 1, 0], [5, 6, 7], [1, 0, 0])
    store = Store.of_episodes(demos.episodes, LAYOUT, ACTIONS)
    assert store.kind.tolist() == [TERMINAL, NO_STEP, STEP, NO_TARGET, NO_STEP]
    assert folds(store, 3)[2] == (6, GAMMA, 3)


def test_replay_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(SettingsError, match="need 1,000,014.0 GB"):
        Store(Layout(spaces.Box(0, 255, (1_000, 1_000), np.uint8)), ACTIONS, 10**9)


@given(
    st.integers(12, 40), st.integers(1, 3), st.integers(1, 60), st.integers(2, 5), st.integers(0)
)
def test_windows_never_cross_an_episode_a_stream_or_the_write_position(
    capacity, n_streams, n_steps, history, seed
):
    store, twin = filled(capacity, n_streams, n_steps, seed, history)
    numbers = store.frames["observation"]
    before = {twin[number][1]: number for number in numbers[store.kind != NO_STEP]}
    rows = np.flatnonzero(numbers)
    for row, window in zip(rows, store.observations(rows)["observation"], strict=True):
        expected = [numbers[row]]
        while len(expected) < history:
            expected.insert(0, before.get(expected[0], expected[0]))
        assert window.tolist() == expected


def test_acting_sees_the_same_windows_as_replay():
    store, window = Store(LAYOUT, ACTIONS, 40, 2, history=3), Window(3)
    for number, began in enumerate([[0, 1], [], [1], [], [], [0], []]):
        frames = {"observation": np.array([number, 100 + number], np.float32)}
        if number:
            store.add(np.zeros(2), np.zeros(2), np.zeros(2, bool), frames)
        store.begin(frames, began)
        seen = window.push(frames, began)["observation"]
        assert seen.tolist() == store.newest()["observation"].tolist()
    assert seen.tolist() == [[5, 5, 6], [104, 105, 106]]
