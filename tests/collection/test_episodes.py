import numpy as np
import pytest

from kerasrl.collection.episodes import evaluate
from kerasrl.collection.source import EnvSource
from tests.envs import Counter


def played(env, n_streams, episodes, max_steps=100):
    stepper = EnvSource(env).stepper(n_streams)
    return evaluate(stepper, lambda _: np.zeros(n_streams, int), episodes, 0, max_steps)


def test_short_episodes_are_not_favoured():
    lengths = iter([1, 10])
    result = played(lambda: Counter(next(lengths)), 2, episodes=4)
    assert sorted(result.lengths) == [1, 1, 10, 10]
    assert (result.mean_return, result.std_return) == (28, 27)


def test_an_episode_that_never_ends_is_cut():
    with pytest.warns(UserWarning, match="hadn't ended after 4 steps"):
        assert played(lambda: Counter(-1), 2, episodes=3, max_steps=4).returns.tolist() == [10] * 3


def test_the_reset_step_of_a_native_vector_form_is_not_counted():
    result = played("CartPole-v1", 3, episodes=20)
    assert len(result.returns) == 20
    assert (result.returns == result.lengths).all()
