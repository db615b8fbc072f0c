import pytest

from kerasrl.maths.schedules import exponential, linear


def test_linear():
    assert [linear(1, 0.2, 4, step) for step in (0, 1, 4, 9)] == pytest.approx([1, 0.8, 0.2, 0.2])


def test_exponential():
    values = [exponential(1, 0.01, 4, step) for step in (0, 2, 4, 9)]
    assert values == pytest.approx([1, 0.1, 0.01, 0.01])


def test_exponential_reaches_zero():
    assert [exponential(1, 0, 3, step) for step in (1, 3)] == pytest.approx([0.1, 0])


@pytest.mark.parametrize("schedule", [linear, exponential])
def test_a_schedule_of_no_length_is_at_its_end(schedule):
    assert schedule(1, 0.1, 0, 0) == 0.1
