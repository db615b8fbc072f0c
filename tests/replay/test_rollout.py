import numpy as np
import pytest
from gymnasium import spaces

from kerasrl.collection.actions import Actions
from kerasrl.collection.spaces import Layout
from kerasrl.maths.returns import advantages
from kerasrl.replay.rollout import Rollout
from kerasrl.replay.store import Store


def rollout_of(steps, n_streams=1, longest_wait=0):
    capacity = Rollout.capacity(steps, n_streams, 1, longest_wait)
    store = Store(Layout(spaces.Box(0, 1, ())), Actions(spaces.Discrete(2)), capacity, n_streams)
    store.begin({"observation": np.zeros(n_streams)}, slice(None))
    return Rollout(store, 1, longest_wait)


def step(rollout, rewards, terminated, ended, value=0.0):
    """An observation is its own value."""
    n = len(rewards)
    seen = {"observation": np.full(n, value)}
    rollout.store.add(np.zeros(n), np.array(rewards), np.array(terminated), seen)
    rollout.store.begin({"observation": np.zeros(n)}, np.flatnonzero(ended))


def test_advantages_stop_at_an_ending_and_bootstrap_through_a_cut():
    rollout = rollout_of(4)
    step(rollout, [1.0], [False], [False], value=4)
    step(rollout, [2.0], [True], [True], value=100)
    step(rollout, [3.0], [False], [True], value=10)
    step(rollout, [4.0], [False], [False], value=20)
    span, store = rollout.take(), rollout.store
    values = store.frames["observation"][span.rows]
    found = advantages(store.reward[span.rows], values, 0.5 * span.goes_on, span.is_step, 0.5)
    assert found[span.is_step].tolist() == [(1 + 2) + 0.25 * (2 - 4), 2 - 4, 3 + 5, 4 + 10]


@pytest.mark.parametrize("longest_wait", [0, 6, 100])
@pytest.mark.parametrize("chance_of_an_end", [0.1, 1.0])
def test_each_step_is_given_once_and_in_order(longest_wait, chance_of_an_end):
    generator, rollout = np.random.default_rng(0), rollout_of(5, 3, longest_wait)
    given, ends = [[], [], []], generator.random((200, 3)) < chance_of_an_end
    for number, ended in enumerate(ends):
        step(rollout, [number] * 3, ended, ended)
        if number % 5 == 4:
            span = rollout.take()
            for stream, steps in enumerate(given):
                steps += rollout.store.reward[span.rows[span.is_step[:, stream], stream]].tolist()
                assert steps == list(range(len(steps)))
                assert number + 1 - len(steps) <= longest_wait
                assert longest_wait < 100 or not steps or ends[len(steps) - 1, stream]
