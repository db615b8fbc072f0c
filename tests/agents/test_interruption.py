import signal

import pytest

import kerasrl
from kerasrl.callbacks import Callback
from tests.envs import Counter
from tests.small import small, weights

pytestmark = pytest.mark.usefixtures("without_xla")


class CtrlC(Callback):
    def __init__(self, after_updates):
        self.after_updates = after_updates

    def on_tick(self):
        if self.agent.updates >= self.after_updates:
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("after_updates", [40, 150], ids=["pre-training", "training"])
def test_ctrl_c_saves_and_leaves_the_agent_usable(after_updates):
    unbroken, stopped = (small("CartPole-v1", "DQfD", demos="cartpole") for _ in range(2))
    unbroken.fit(400, verbose=0)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(400, out="run", callbacks=[CtrlC(after_updates)], verbose=0)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    for agent in (kerasrl.load("run"), stopped):
        assert after_updates <= agent.updates < unbroken.updates
        agent.fit(400 - agent.steps, verbose=0)
        assert weights(agent) == weights(unbroken)


def test_a_second_ctrl_c_stops_a_hung_step():
    class Hung(Counter):
        def step(self, action):
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)
            pytest.fail("the step went on")

    with pytest.raises(KeyboardInterrupt):
        small(Hung).fit(8, verbose=0)
