import numpy as np
import pytest

from kerasrl.replay.priorities import SumTree


@pytest.mark.parametrize("capacity", [1, 5, 4_097, 50_001])
def test_the_tree_agrees_with_a_cumulative_sum(capacity):
    random, tree, naive = np.random.default_rng(0), SumTree(capacity), np.zeros(capacity)
    for _ in range(10):
        rows, priorities = random.integers(capacity, size=64), random.integers(1, 9, size=64)
        tree.set(rows, priorities)
        for row, priority in zip(rows, priorities, strict=True):
            naive[row] = priority
        fractions = random.random((4, 32))
        expected = naive.cumsum().searchsorted(fractions * naive.sum(), side="right")
        assert (tree.find(fractions) == expected).all()
    loaded = SumTree(capacity)
    loaded.set_first(np.trim_zeros(naive, "b"))
    assert (loaded.find(fractions) == expected).all()


def test_no_empty_row_is_found_after_much_churn():
    random, tree = np.random.default_rng(0), SumTree(20_000)
    for _ in range(300):
        rows = random.integers(20_000, size=500)
        tree.set(rows, 10 ** random.uniform(-6, 6, 500))
    tree.set(np.arange(20_000), np.zeros(20_000))
    tree.set(np.array([7, 12_345]), np.array([1e-6, 1e-6]))
    assert tree.find(np.array([0, 0.49, 0.51, 1 - 1e-16])).tolist() == [7, 7, 12_345, 12_345]
