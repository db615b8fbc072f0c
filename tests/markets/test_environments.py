import itertools
import warnings

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasrl
from kerasrl.errors import EnvError, PricesError, SettingsError

TRADING, PORTFOLIO = "kerasrl/Trading-v0", "kerasrl/Portfolio-v0"
FLAT, LONG, SHORT = range(3)


def frame(**columns):
    table = pd.DataFrame(columns, dtype=float)
    return table.set_axis(pd.date_range("2020-01-01", periods=len(table)))


def walk(seed=0, bars=60):
    levels = 100 * np.exp(np.random.default_rng(seed).normal(0, 0.02, (bars, 2)).cumsum())
    opens, closes = levels.reshape(bars, 2).T
    high, low = 1.01 * np.maximum(opens, closes), 0.99 * np.minimum(opens, closes)
    return frame(open=opens, high=high, low=low, close=closes, volume=levels[:bars])


def make(prices, name=TRADING, **kwargs):
    """With these defaults, the first order follows the second bar."""
    return gym.make(name, prices=prices, **{"window": 1, "split": "all", "commission": 0} | kwargs)


def played(env, actions):
    """Observations, rewards and infos. The first and last also have the reset's."""
    observation, info = env.reset(seed=0)
    rows = [(observation, 0.0, info)]
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        rows.append((observation, reward, info))
        if terminated or truncated:
            break
    return zip(*rows, strict=True)


def equities(env, actions):
    return [info["equity"] for info in list(played(env, actions))[2]][1:]


@pytest.mark.parametrize(
    ("kwargs", "actions", "expected"),
    [
        ({}, [LONG] * 3, [11_000, 12_100, 6_050]),
        ({}, [SHORT] * 3, [9_000, 7_900, 13_950]),
        ({"leverage": 1.5}, [LONG] * 2, [11_500, 13_150]),
        ({"spread": 2}, [LONG, FLAT], [110e4 / 101, 109e4 / 101]),
        ({"commission": 0.01}, [LONG, LONG], [11_000 / 1.01, 12_100 / 1.01]),
        ({"commission": 0.01}, [LONG, SHORT], [11_000 / 1.01, 11_000 * 0.99 * 0.9 / 1.01**2]),
        ({"swap": (0.01, 0.02)}, [LONG, LONG], [11_000, 12_100 - 110]),
        ({"swap": (0.01, 0.02)}, [SHORT, SHORT], [9_000, 7_900 - 220]),
        ({"actions": "continuous"}, np.float32([[0.5], [-0.5]]), [10_500, 9_975]),
    ],
)
def test_equity_by_hand(kwargs, actions, expected):
    prices = frame(open=[50, 60, 100, 110, 121], close=[60, 70, 110, 121, 60.5])
    assert equities(make(prices, **kwargs), actions) == pytest.approx(expected)


def test_without_opens_an_order_fills_at_the_next_close():
    env = make(frame(close=[1, 1, 2, 3, 6, 12]))
    assert equities(env, [LONG, LONG, FLAT, FLAT]) == pytest.approx([1e4, 15e3, 3e4, 3e4])


def test_ruin_within_a_bar_ends_the_episode_with_a_finite_reward():
    flat = [100] * 5
    env = make(frame(open=flat, high=flat, low=[100, 100, 70, 100, 100], close=flat), leverage=4)
    env.reset()
    _, reward, terminated, truncated, info = env.step(LONG)
    assert (terminated, truncated) == (True, False)
    assert info["equity"] < 1
    assert reward == pytest.approx(np.log(info["equity"] / 10_000))


def test_weights_drift_and_rebalancing_pays_for_what_it_trades():
    prices = {
        "a": frame(open=[1, 1, 1, 2], close=[1, 1, 2, 2]),
        "b": frame(open=[1] * 4, close=[1] * 4),
    }
    half = np.float32([0, 0.5, 0.5])
    seen, _, infos = played(make(prices, PORTFOLIO, commission=0.01), [half, half])
    assert seen[1]["weights"] == pytest.approx([2 / 3, 1 / 3])
    assert infos[1]["equity"] == pytest.approx(15_000 / 1.01)
    assert infos[2]["equity"] == pytest.approx(15_000 / 1.01 * (1 - 0.01 / 3))


@pytest.mark.parametrize("name", [TRADING, PORTFOLIO])
@settings(max_examples=20)
@given(
    seed=st.integers(0, 99),
    cut=st.integers(8, 58),
    costs=st.fixed_dictionaries(
        {
            "commission": st.floats(0, 0.005),
            "spread": st.floats(0, 0.1),
            "swap": st.floats(-0.001, 0.001),
            "leverage": st.sampled_from([0.5, 1, 30]),
            "actions": st.sampled_from(["discrete", "continuous"]),
        }
    ),
)
def test_rewards_are_the_money_made_and_later_rows_change_nothing(name, seed, cut, costs):
    def run(change):
        assets = {x: change(walk(seed + i)) for i, x in enumerate("ab")}
        env = make(assets if name == PORTFOLIO else assets["a"], name, window=4, **costs)
        env.action_space.seed(seed)
        return list(played(env, [env.action_space.sample() for _ in range(60)]))

    seen, rewards, infos = run(lambda bars: bars)
    assert sum(rewards) == pytest.approx(np.log(infos[-1]["equity"] / infos[0]["equity"]))
    other = run(lambda bars: pd.concat([bars[:cut], 3 * walk(100)[cut:]]))
    earlier = sum(info["time"] < walk().index[cut] for info in infos)
    np.testing.assert_equal(
        [x[:earlier] for x in other], [x[:earlier] for x in (seen, rewards, infos)]
    )


def test_profits_add_up_and_the_differential_sharpe_ratio_has_the_sign_of_a_first_gain():
    _, rewards, infos = played(make(walk(), reward="profit"), [LONG] * 9)
    assert sum(rewards) == pytest.approx(infos[-1]["equity"] - 10_000)
    prices = frame(open=[100, 100, 100], close=[100, 100 * np.exp(0.02), 101])
    _, rewards, _ = played(make(prices, reward="differential_sharpe"), [LONG])
    assert rewards[1] == pytest.approx(0.01 / 0.02)


def test_default_features_are_free_of_scale():
    small, large = (next(iter(played(make(k * walk(), window=4), [FLAT] * 9))) for k in (1, 1e4))
    assert np.array([x["market"] for x in large]) == pytest.approx(
        np.array([x["market"] for x in small]), abs=1e-6
    )


@pytest.mark.parametrize(
    "leak",
    [
        lambda x: x.shift(-1).ffill(),
        lambda x: x / x.mean(),
        lambda x: x.rolling(5, center=True, min_periods=1).mean(),
        lambda x: x.rank(),
    ],
)
def test_a_feature_that_looks_ahead_is_refused_by_name(leak):
    with pytest.raises(PricesError, match="'leaky' looks ahead"):
        make(walk(), features=lambda x: x[["close"]].assign(leaky=leak(x["close"])))


def test_warm_up_rows_are_dropped():
    observation, info = make(walk(), features=lambda x: x["close"].rolling(10).mean()).reset()
    assert info["time"] == walk().index[9]
    assert observation["market"] == pytest.approx(walk()["close"][:10].mean())


@pytest.mark.parametrize("splits", [(0.5, 0.25, 0.25), ("2020-01-31", "2020-02-15")])
def test_splits_keep_to_their_bars(splits):
    def bars(split, seed=0):
        env = make(walk(), split=split, splits=splits, episode_bars=5)
        times, is_over = [env.reset(seed=seed)[1]["time"]], False
        while not is_over:
            *_, is_over, info = env.step(FLAT)
            times.append(info["time"])
        return walk().index.get_indexer(times).tolist()

    assert bars("validation") == list(range(30, 45))
    assert bars("test") == list(range(45, 60))
    episodes = [bars("train", seed) for seed in range(40)]
    assert len({episode[0] for episode in episodes}) > 10
    assert max(itertools.chain(*episodes)) == 29


@pytest.mark.parametrize("name", [TRADING, PORTFOLIO])
def test_the_vector_form_is_copies_of_the_single_one(name):
    prices = {"a": walk(), "b": walk(1)} if name == PORTFOLIO else walk()
    kwargs = {"prices": prices, "window": 3, "split": "test", "actions": "discrete"}
    native, naive = (gym.make_vec(name, 3, m, **kwargs) for m in ("vector_entry_point", "sync"))
    np.testing.assert_equal(native.reset(seed=0)[0], naive.reset(seed=0)[0])
    for actions in np.random.default_rng(0).integers(3, size=(30, 3)):
        (seen, rewards, *ends, _), expected = native.step(actions), naive.step(actions)
        np.testing.assert_equal((seen, *ends), (expected[0], *expected[2:4]))
        assert rewards == pytest.approx(expected[1], abs=1e-12)


@pytest.mark.parametrize("name", [TRADING, PORTFOLIO])
def test_gymnasiums_checker_passes(name):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(infinity|symmetric)")
        check_env(gym.make(name).unwrapped)


def test_a_folder_is_the_list_of_its_files(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in "ab"]
    for seed, path in enumerate(paths):
        walk(seed).to_csv(path)
    np.testing.assert_equal(*(make(x, PORTFOLIO).reset() for x in (paths, tmp_path)))


def test_mistakes_are_named():
    with pytest.raises(SettingsError, match="makes 53,130 allocations"):
        make({x: walk() for x in "abcde"}, PORTFOLIO, actions="discrete", grid=20)
    with pytest.raises(SettingsError, match="Did you mean 'commission'"):
        make(walk(), comission=0)
    with pytest.raises(PricesError, match="price units"):
        make(walk(), spread=500)
    with pytest.raises(EnvError, match="0 .flat., 1 .long. and 2 .short."):
        equities(make(walk()), [-1])
    with pytest.warns(UserWarning, match="trades the 50 bars that its assets share"):
        make({"a": walk(), "b": walk()[10:]}, PORTFOLIO)


def test_a_fitted_chain_is_the_one_that_was_sampled():
    market = kerasrl.MarkovMarket()
    fitted = kerasrl.MarkovMarket.fit(market.sample(20_000, seed=0), order=2, bins=3)
    assert fitted.moves == pytest.approx(market.moves)
    assert fitted.table == pytest.approx(market.table, abs=0.03)


def test_the_best_policy_weighs_the_edge_against_the_commission():
    market = kerasrl.MarkovMarket([[0.35, 0.65], [0.65, 0.35]])
    assert market.best_policy(0.0002).tolist() == [[LONG] * 3, [SHORT] * 3]
    assert market.best_policy(0.0002, at_open=False).tolist() == [[SHORT] * 3, [LONG] * 3]
    assert market.best_policy(0.005)[:, FLAT].tolist() == [FLAT, FLAT]


def test_a_markov_market_names_what_is_wrong():
    with pytest.raises(SettingsError, match="rows of one length"):
        kerasrl.MarkovMarket([[0.5, 0.5], [1.0]])
    with pytest.raises(SettingsError, match="seed must be a whole number"):
        kerasrl.MarkovMarket().sample(10, seed=-1)
