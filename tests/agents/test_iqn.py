import keras
import numpy as np
import pytest

import kerasrl
from benchmarks.tasks import Arms
from kerasrl.errors import SettingsError
from tests.small import small

STILL = np.zeros(1, np.float32)


def trained(**settings):
    agent = small(Arms, "IQN", exploration_final_eps=0.5, **settings)
    agent.fit(6_000, verbose=0)
    return agent


def test_quantiles_of_a_lopsided_reward_are_right_and_a_neutral_agent_takes_the_risk():
    agent = trained()
    quantiles = agent.quantiles(STILL, [0.05, 0.15, 0.4, 0.9])
    assert quantiles[:, 0] == pytest.approx([-100, -100, 100, 100], abs=14)
    assert quantiles[:, 1] == pytest.approx([30] * 4, abs=14)
    assert agent.q_values(STILL) == pytest.approx([50, 30], abs=14)
    assert agent.predict(STILL) == 0
    assert agent.quantiles([STILL] * 3, 0.5).shape == (3, 1, 2)


@pytest.mark.parametrize(
    ("risk", "worth"),
    # Wang at 0.75 puts Phi(Phi^-1(0.25) + 0.75) = 0.53 on the loss. The deviation is 86.6.
    [("cvar", -100), ("wang", -6), ("deviation", 50 - 86.6)],
)
def test_a_cautious_agent_takes_the_safe_arm_and_still_reports_means(risk, worth):
    agent = trained(risk=risk, risk_level=0.15 if risk == "cvar" else None)
    assert agent.predict(STILL) == 1
    assert agent.model(STILL[None]).numpy()[0] == pytest.approx([worth, 30], abs=20)
    assert agent.q_values(STILL) == pytest.approx([50, 30], abs=14)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"risk_level": 0.1}, "needs a risk"), ({"risk": "cvar", "risk_level": 2}, "at most 1")],
)
def test_a_risk_level_that_means_nothing_is_refused(settings, words):
    with pytest.raises(SettingsError, match=words):
        kerasrl.IQN(Arms, **settings)


@pytest.mark.parametrize("network", ["dense", lambda x: keras.layers.Dense(16, "elu")(x)])
def test_the_attitude_can_change_when_loading(network):
    agent = trained(network=network)
    agent.save("agent.h5")
    assert (
        kerasrl.load("agent.h5", env=Arms).q_values(STILL).tolist()
        == agent.q_values(STILL).tolist()
    )
    assert (
        agent.predict(STILL),
        kerasrl.load("agent.h5", env=Arms, risk="deviation").predict(STILL),
    ) == (0, 1)


def test_taus_must_be_fractions():
    with pytest.raises(SettingsError, match="from 0 to 1"):
        small(Arms, "IQN").quantiles(STILL, [5, 95])
