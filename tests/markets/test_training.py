from pathlib import Path

import gymnasium as gym
import keras
import numpy as np
import pytest

import kerasrl
from kerasrl.errors import DemonstrationsError, EnvError, PricesError, SettingsError
from tests.small import small, weights

TRADING, PORTFOLIO = "kerasrl/Trading-v0", "kerasrl/Portfolio-v0"
MARKET = kerasrl.MarkovMarket([[0.1, 0.9], [0.9, 0.1]])
PRICES = MARKET.sample(2_000, seed=0)
PAIR = {"a": PRICES, "b": kerasrl.MarkovMarket((0.5, 0.5)).sample(2_000, seed=1)}


def trader(env=TRADING, agent="DQN", prices=PRICES, **settings):
    kwargs = {"prices": prices, "window": 2, "episode_bars": 50}
    return small(env, agent, env_kwargs=kwargs, gamma=0.5, **settings)


def test_an_agent_finds_the_edge_is_chosen_on_validation_and_resumes_on_a_longer_file():
    PRICES.to_csv("prices.csv")
    agent = trader(prices="prices.csv", n_step=1, eval_freq=1_000)
    metrics = agent.fit(3_000, out="run", verbose=0)
    assert kerasrl.load("run/best.h5").evaluate(1).mean_return == np.nanmax(metrics["eval_return"])
    assert agent.evaluate(1).lengths == [299]
    assert "validation/trades" in Path("run/metrics.csv").read_text()
    best = MARKET.best_positions(PRICES, 0.0005).shift()[-299:]
    moves = np.log(PRICES["close"] / PRICES["open"])[-299:]
    possible = (best * moves).sum() - 0.0005 * best.diff().abs().sum()
    assert np.log1p(kerasrl.backtest("run").total_return) > 0.8 * possible

    MARKET.sample(2_500, seed=0).to_csv("prices.csv")
    resumed = kerasrl.load("run")
    with pytest.raises(SettingsError, match="Test can only move later"):
        kerasrl.load("run", env_kwargs={"splits": (0.3, 0.2, 0.5)})
    for each in (agent, resumed):
        each.fit(300, verbose=0)
    assert weights(resumed) == weights(agent)


@pytest.mark.usefixtures("without_xla")
def test_training_sees_nothing_after_its_split():
    changed = PRICES.copy()
    changed.iloc[1_400:] = MARKET.sample(600, seed=5).to_numpy()
    agents = [trader(prices=x, demos="moving_average_cross") for x in (PRICES, changed)]
    for agent in agents:
        agent.fit(600, verbose=0)
    assert weights(agents[0]) == weights(agents[1])


def test_portfolio_cnn_beats_equal_weights_and_is_the_same_in_numpy_and_plain_keras():
    agent = trader(PORTFOLIO, prices=PAIR, network="portfolio_cnn", filters=(4, 8), n_step=1)
    agent.fit(3_000, verbose=0)
    result = kerasrl.backtest(agent)
    assert result.total_return > result.baseline["total_return"] + 0.2
    agent.save("agent.h5")
    generator = np.random.default_rng(0)
    seen = {"market": generator.normal(0, 0.005, (5, 2, 2, 2)), "weights": generator.random((5, 2))}
    plain = keras.models.load_model("agent.h5", compile=False)
    assert agent.q_values(seen) == pytest.approx(plain(seen).numpy(), abs=1e-6)


def test_scoring_bars_ahead_gives_the_pass_that_stepping_does():
    agent = trader(n_step=1)
    agent.fit(400, verbose=0)
    env = gym.make(TRADING, **agent.settings.env_kwargs | {"split": "validation"})
    observation, actions, rewards = env.reset()[0], [], []
    for _ in range(299):
        actions.append(agent.predict(observation))
        observation, reward, *_ = env.step(actions[-1])
        rewards.append(reward)
    assert len(set(actions)) > 1
    assert agent.evaluate(1).mean_return == pytest.approx(sum(rewards))


def test_an_agent_gets_the_kind_of_actions_that_it_can_take():
    assert trader(agent="SAC").action_space.shape == (1,)
    assert trader(PORTFOLIO, prices=PAIR).action_space.n == 6


def test_a_rule_demonstrates_its_positions_and_may_not_look_ahead():
    def momentum(bars):
        return np.sign(bars["close"].diff())

    agent = trader(demos=momentum, pretrain_updates=300, agent="DQfD")
    agent.fit(0, verbose=0)
    positions = kerasrl.backtest(agent).positions.iloc[:, 0]
    assert (positions == momentum(PRICES)[positions.index]).all()
    with pytest.raises(PricesError, match="looks ahead"):
        trader(demos=lambda bars: momentum(bars).shift(-1))
    with pytest.raises(DemonstrationsError, match="runs from -1"):
        trader(demos=lambda bars: bars["close"])


def test_an_empty_validation_split_is_refused_before_training():
    with pytest.raises(EnvError, match="eval_freq=0"):
        kerasrl.DQN(TRADING, env_kwargs={"prices": PRICES, "splits": (0.9, 0, 0.1)})


def test_a_configs_market_takes_more_arguments_and_another_risk():
    agent = kerasrl.build("trading/iqn", env_kwargs={"prices": PRICES}, risk="neutral")
    assert agent.observation_space["market"].shape[0] == 8
    assert agent.settings.risk == "neutral"
