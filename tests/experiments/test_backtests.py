import csv
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kerasrl
from kerasrl import KerasRLError, MarkovMarket
from kerasrl.experiments.backtests.trader import Trader
from tests.small import small, weights

pytestmark = pytest.mark.usefixtures("without_xla")
TRADING, PORTFOLIO = "kerasrl/Trading-v0", "kerasrl/Portfolio-v0"
MOMENTUM = MarkovMarket(((0.8, 0.2), (0.2, 0.8)))
PRICES = MOMENTUM.sample(3000, seed=0)
TRAINED_ON, TEST_START = PRICES[:2000], PRICES.index[1700]
MARKUP = "<img src=x onerror=alert(1)>$a$"
ASSETS = pd.DataFrame({MARKUP: PRICES["close"], "B": MOMENTUM.sample(3000, seed=1)["close"]})[:400]


def untrained(agent="DQN", env=TRADING, prices=PRICES[:400], market=None, **values):
    arguments = {"prices": prices, "window": 3} | (market or {})
    made = small(env, agent, env_kwargs=arguments, **values)
    if agent == "SAC":  # which starts with the same action everywhere
        state, generator = made.network.get_state(), np.random.default_rng(0)
        noise = generator.normal(0, 0.3, len(next(iter(state["weights"].values()))))
        state["weights"] = {name: x + noise.astype(x.dtype) for name, x in state["weights"].items()}
        made.network.set_state(state)
    return made


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run whose price file is gone."""
    folder = tmp_path_factory.mktemp("trading")
    TRAINED_ON.to_csv(folder / "old.csv")
    agent = untrained(prices=str(folder / "old.csv"), gamma=0, n_step=1, eval_freq=1000)
    agent.fit(2000, out=folder / "run", verbose=0)
    (folder / "old.csv").unlink()
    return folder / "run"


@pytest.fixture(scope="module")
def agent(folder):
    return Trader(folder).agent


def test_training_logs_the_figures(folder):
    names = {"validation/sharpe_ratio", "validation/trades", "validation/floating_profit"}
    *_, last = csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    assert all(last[name] for name in names)
    assert names < set(EventAccumulator(str(folder)).Reload().Tags()["scalars"])


def test_the_commands(folder, run):
    shutil.copytree(folder, "run")
    PRICES.to_csv("new.csv")
    assert re.search("old.csv, which is no longer there.*--prices", run("backtest run")[0])
    code, out, err = run("backtest run --prices new.csv --json")
    result = json.loads(out)
    assert (code, result["start"], result["bars"]) == (0, TEST_START.isoformat(), 1300)
    assert result["p_value"] < 0.01 < result["total_return"]
    assert isinstance(result["trades"], int)
    assert "best.h5" in err
    assert "An edge" in Path("run/backtest.html").read_text(encoding="utf-8")

    out = run("backtest run --prices new.csv --set env_kwargs.commission=0.01")[1]
    assert re.search("No edge: the timing is better than luck .* doesn't pay after costs", out)
    assert "No edge" in Path("run/backtest.html").read_text(encoding="utf-8")
    assert "never written over" in run("backtest run --prices new.csv --out new.csv")[0]
    assert len(kerasrl.read_prices("new.csv")) == 3000

    signal = json.loads(run("signal run --prices new.csv --position -1 --json")[1])
    rose = PRICES["close"].iloc[-1] > PRICES["close"].iloc[-2]
    assert (signal["position"], signal["held"]) == (1 if rose else -1, -1)
    assert "not on kerasrl/Trading-v0" in run("backtest cartpole/dqn")[0]


def test_other_files_are_split_at_the_stored_dates(agent):
    later = kerasrl.backtest(agent, PRICES[2500:])
    assert (later.equity.index[0], later.is_unseen) == (PRICES.index[2503], True)
    with pytest.raises(KerasRLError, match=f"only starts at {TEST_START}.*--split all"):
        kerasrl.backtest(agent, PRICES[:1000])
    for split in ("train", "validation", "all"):
        seen = kerasrl.backtest(agent, TRAINED_ON, split=split)
        assert seen.p_value < 0.01 < seen.total_return
        assert (seen.has_edge, seen.is_unseen) == (False, False)
    with pytest.raises(KerasRLError, match="splits can't be changed"):
        kerasrl.backtest(agent, PRICES, splits=[0.1, 0.1, 0.8])


def test_an_agent_trained_on_everything_has_no_test():
    agent = untrained(market={"split": "all"})
    with pytest.raises(KerasRLError, match="no bars unseen"):
        kerasrl.backtest(agent)
    assert not kerasrl.backtest(agent, PRICES[380:400], split="all").is_unseen


def test_timing_that_only_a_rising_market_pays_for_is_no_edge(agent):
    result = kerasrl.backtest(agent, TRAINED_ON)
    assert result.has_edge
    assert not replace(result, luck=result.luck._replace(gains=result.luck.gains / 1000)).has_edge


def test_scoring_in_batches_is_stepping(agent, monkeypatch):
    batched = kerasrl.backtest(agent, PRICES)
    monkeypatch.setattr(Trader, "remembers", True)
    assert kerasrl.backtest(agent, PRICES).equity.equals(batched.equity)


def test_a_frame_a_function_and_own_wrappers_are_passed_again():
    def features(bars):
        return bars["close"].pct_change(2)

    wrappers = [{"gymnasium.wrappers:FlattenObservation": {}}]
    agent = untrained(market={"features": features}, wrappers=wrappers)
    agent.save("agent.h5")
    given = {}
    for name, value in {"wrappers": wrappers, "prices": PRICES[:400], "features": features}.items():
        with pytest.raises(KerasRLError, match=f"again, with.* {name}="):
            kerasrl.backtest("agent.h5", **given)
        given[name] = value
    assert kerasrl.backtest("agent.h5", **given).equity.equals(kerasrl.backtest(agent).equity)


def test_an_environment_object_keeps_its_wrappers_and_its_training():
    def made():
        return gym.wrappers.FlattenObservation(gym.make(TRADING, prices=PRICES[:400], window=3))

    agent, twin = (small(made(), eval_freq=0) for _ in range(2))
    agent.fit(70, verbose=0)
    result = kerasrl.backtest(agent, PRICES[:500])
    agent.save("agent.h5")
    with pytest.raises(KerasRLError, match="again as env="):
        kerasrl.backtest("agent.h5", PRICES[:500])
    assert kerasrl.backtest("agent.h5", PRICES[:500], env=made).equity.equals(result.equity)
    agent.fit(70, verbose=0)
    twin.fit(70, verbose=0)
    twin.evaluate()
    twin.fit(70, verbose=0)
    assert weights(agent) == weights(twin)


STATEFUL = ["FlattenObservation", "NormalizeObservation", {"TimeLimit": {"max_episode_steps": 9}}]
SHIFTED = {"min_action": np.float32([0]), "max_action": np.float32([5])}
KINDS = {
    "discrete": {},
    "history": {"history": 3},
    "continuous": {"agent": "SAC"},
    "wrapped": {
        "agent": "SAC",
        "market": {"actions": "continuous"},
        "wrappers": [*STATEFUL, {"RescaleAction": SHIFTED}],
    },
    "portfolio": {"agent": "SAC", "env": PORTFOLIO, "prices": ASSETS, "history": 2},
    "grid": {"env": PORTFOLIO, "prices": ASSETS},
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_signal_on_a_cut_file_is_the_backtests_action(kind, agent):
    prices = TRAINED_ON[:1760] if kind == "discrete" else KINDS[kind].get("prices", PRICES[:400])
    agent = agent if kind == "discrete" else untrained(**KINDS[kind])
    result = kerasrl.backtest(agent, prices)
    ledger, is_portfolio = result.ledger, len(result.assets) > 1
    held = ledger.values / ledger.equity[:, None] if is_portfolio else ledger.orders
    assert len(result.positions) == 59
    assert len(result.positions.drop_duplicates()) > 1

    @settings(max_examples=8)
    @given(st.integers(0, 58))
    def check(row):
        cut = prices[: result.positions.index[row]]
        for position in (None, held[row]):
            signal = kerasrl.signal(agent, cut, position=position).position
            ordered = list(signal.values()) if is_portfolio else [signal]
            assert ordered == pytest.approx(result.positions.iloc[row].tolist(), abs=1e-6)

    check()


def test_a_signal_needs_only_a_full_window_and_heeds_the_position():
    agent = untrained("SAC")
    long, short = (kerasrl.signal(agent, PRICES[:4], position=x) for x in ("long", -1))
    assert long.position != short.position
    assert (long.time, kerasrl.signal(agent, PRICES[:4]).held) == (PRICES.index[3], 0)
    with pytest.raises(KerasRLError, match="have 3 bars, but the agent needs 4"):
        kerasrl.signal(agent, PRICES[:3])
    for position in (2, "nan", "up", [0, 1]):
        with pytest.raises(KerasRLError, match="position must be from -1"):
            kerasrl.signal(agent, PRICES[:4], position=position)


def test_a_portfolios_names_stay_text():
    agent = untrained("SAC", PORTFOLIO, ASSETS)
    kerasrl.backtest(agent, out="report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x onerror=alert(1)&gt;$a$" in page
    assert not re.search(r"<img|<script|(src|href)=\"(?!#)", page)
    assert kerasrl.signal(agent, ASSETS, position="B=0.25").held == {MARKUP: 0, "B": 0.25}
    for position in ("C=0.25", "0.7,0.7", "0.5", "-0.1,0.1"):
        with pytest.raises(KerasRLError, match="position must be the weights"):
            kerasrl.signal(agent, ASSETS, position=position)


@pytest.mark.parametrize(("action", "verdict"), [(0, "never traded"), (2, "ruined at")])
def test_no_trades_or_ruin_still_has_a_report(action, verdict, agent, monkeypatch):
    monkeypatch.setattr(agent, "predict", lambda batch: np.full(len(batch["market"]), action))
    rising = pd.Series(1.01 ** np.arange(300), PRICES.index[-300:]).to_frame("close")
    result = kerasrl.backtest(agent, rising.assign(open=rising["close"]), out="report.html")
    assert json.loads(json.dumps(result.as_dict(), allow_nan=False))["p_value"] == 1
    assert verdict in Path("report.html").read_text(encoding="utf-8")


def test_help_imports_neither_pandas_nor_tensorflow(python):
    code = "import sys, kerasrl.cli; print({'pandas', 'tensorflow'} & set(sys.modules))"
    assert python(code) == "set()\n"
