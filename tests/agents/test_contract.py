"""What every agent promises. A new agent adds one line to the table in docs/agents.md."""

import random
from functools import partial
from pathlib import Path

import gymnasium as gym
import keras
import numpy as np
import pytest
from gymnasium import spaces

import kerasrl
from examples.qr_dqn import QRDQN
from kerasrl.errors import EnvError, KerasRLError
from kerasrl.experiments.building import agent_class
from kerasrl.settings.registry import AGENTS
from tests.envs import SIGNS, Aim, Constant, Dials, Doors
from tests.small import slow_among, small, weights


def documented():
    """Each agent's row of the table, by the columns' headings."""
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text(encoding="utf-8")
    table = page[page.index("| Agent |") :].split("\n\n")[0]
    head, _, *rows = ([x.strip(" `") for x in row.split("|")[1:-1]] for row in table.splitlines())
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


TABLE = documented() | {"QRDQN": documented()["DQN"]}  # an agent from outside keeps them too
CHOOSERS = [name for name, row in TABLE.items() if row["Discrete"] == "yes"]
CONTROLLERS = [name for name, row in TABLE.items() if row["Bounded Box"] == "yes"]
# Between them these have every kind of leaf. The other forms run on one agent.
MIXED = ("nested", "picture and vector")
# Each differs little from another agent, and waits for `make slow`.
TWINS = ("DQfD", "DDPG", "A2C", "QRDQN")
QUICKER = {"gamma": 0.5, "margin": 0.1, "exploration_final_eps": 0.3, "ent_coef": 0.01}


def made(name, env, right=None, wrong=None, **settings):
    """BC is shown the `right` action, a function of the environment, and DQfD a `wrong` one."""
    if TABLE[name]["Demonstrations"] == "needed":
        make_env = partial(gym.make, env) if isinstance(env, str) else env
        played = make_env(**settings.get("env_kwargs", {}))

        def policy(_):
            return right(played.unwrapped) if name == "BC" else wrong

        episodes, settings["pretrain_updates"] = (12, 300) if name == "BC" else (2, 100)
        settings["demos"] = kerasrl.Demonstrations.record(played, policy, episodes, seed=0)
    fields = agent_class(name).settings_class.model_fields
    return small(env, name, **({k: v for k, v in QUICKER.items() if k in fields} | settings))


def twins_slow(cases):
    return slow_among(cases, [x for x in cases if (x[0] if isinstance(x, tuple) else x) in TWINS])


def for_signs(name, **settings):
    if name in CHOOSERS:
        return made(name, "Signs-v0", lambda env: env.sign - 1, 0, **settings)
    return made(name, "Aim-v0", **settings)


def test_the_table_has_every_agent():
    assert sorted(TABLE.keys() - {QRDQN.settings_class.agent_name}) == sorted(
        cls.agent_name for cls in AGENTS.values()
    )


@pytest.mark.parametrize("name", TABLE)
def test_the_table_says_what_is_accepted_and_the_rest_is_refused(name):
    row, fields = TABLE[name], agent_class(name).settings_class.model_fields
    assert row["Curiosity"] == ("yes" if "curiosity" in fields else "")
    assert row["Replay, act and observe"] == ("yes" if hasattr(agent_class(name), "act") else "")
    kinds = {
        "Discrete": spaces.Discrete(2),
        "Bounded Box": spaces.Box(0, 1, (1,)),
        "Unbounded Box": spaces.Box(0, np.inf, (1,)),
    }
    for column, space in kinds.items():
        demos = kerasrl.Demonstrations.from_arrays([[0.0]], [0], [1], [True])
        given = {"observation_space": spaces.Box(0, 1, (1,)), "action_space": space}
        if row[column] == "yes":
            agent = small(None, name, demos=demos, **given)
            assert space.contains(agent.predict([0]))
        else:
            with pytest.raises(EnvError, match="These agents take them"):
                small(None, name, demos=demos, **given)
    if row["Demonstrations"] == "needed":
        with pytest.raises(KerasRLError, match="needs demonstrations"):
            small(agent=name)


@pytest.mark.parametrize(
    ("name", "form"),
    slow_among(
        [(name, form) for name in TABLE for form in SIGNS if name == "DQN" or form in MIXED[:1]]
        + [(name, MIXED[1]) for name in ("IQN", "SAC", "REINFORCE", "BC")],
        [("IQN", MIXED[1]), ("SAC", MIXED[1]), ("REINFORCE", MIXED[1])]
        + [(name, MIXED[0]) for name in TWINS[:-1]]
        + [("DQN", form) for form in ("box", "dict", "picture", "channels first")],
    ),
)
def test_it_learns_in_every_space_and_comes_back_from_a_file(name, form):
    agent = for_signs(name, env_kwargs={"form": form})
    agent.fit({"A2C": 8_000, "REINFORCE": 8_000, "SAC": 6_000}.get(name, 3_000), verbose=0)
    agent.save("agent.h5", replay=False)
    assert kerasrl.load("agent.h5").evaluate(20, seed=0).mean_return > 4.7


@pytest.mark.parametrize(
    ("name", "space"),
    [(name, None) for name in CONTROLLERS if name in CHOOSERS]
    + [
        ("TD3", spaces.Box(-3, 5, (), np.float64)),
        ("SAC", spaces.Box(0, 1_000, (2, 2), np.int32)),
        ("PPO", spaces.Box(np.float32([-np.inf, 0]), np.float32([np.inf, np.inf]))),
    ],
    ids=str,
)
def test_it_learns_continuous_actions_of_any_range_and_shape(name, space):
    agent = made(name, partial(Aim, space=space), lambda env: env.goal(env.sign))
    agent.fit(12_000 if name in ("A2C", "REINFORCE") else 6_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return > 4.6  # the environment checks each action
    far_out = np.float32([[-1e3, 1], [1, 1], [1e3, 1]])
    deployed = agent.model(far_out).numpy().reshape(3, *agent.action_space.shape)
    rounding = 0.5 if agent.action_space.dtype.kind == "i" else 0
    assert deployed == pytest.approx(agent.predict(far_out), rel=2e-3, abs=rounding + 1e-2)
    with pytest.raises(EnvError, match="continuous actions have none"):
        agent.predict([0, 1], mask=[1, 1])


@pytest.mark.parametrize(
    "space",
    [spaces.MultiDiscrete([2, 3], start=[-1, 4]), spaces.MultiBinary((2, 4))],
    ids=["few combinations", "many"],
)
@pytest.mark.parametrize("name", twins_slow(CHOOSERS))
def test_it_learns_actions_in_parts(name, space):
    zeros = np.zeros(space.shape, int)

    def right(env):
        return zeros + (env.last if env.sign else env.first)

    agent = made(name, partial(Dials, space), right, zeros + getattr(space, "start", 0))
    agent.fit(3_000, verbose=0)
    assert agent.evaluate(20, seed=0).mean_return == 1
    assert space.contains(agent.predict(1))
    assert agent.predict([0, 1]).shape == (2, *space.shape)


@pytest.mark.parametrize("name", twins_slow(CHOOSERS))
def test_masks_bind_training_and_acting(name):
    agent = made(name, Doors, lambda env: 2 - env.at, 0)
    agent.fit(2_000, verbose=0)  # the environment asserts that no masked action is taken
    assert agent.evaluate(3).mean_return == 3
    assert agent.predict(0, mask=[0, 1, 0]) == 1


@pytest.mark.parametrize("name", twins_slow([name for name in TABLE if name != "BC"]))
def test_a_time_limit_is_bootstrapped_through(name):
    """Each episode is cut after a reward of 1. Were that an ending, the value would be 1."""
    env = partial(Constant, terminates=False, is_continuous=name not in CHOOSERS)
    agent = made(
        name, env, wrong=0, learning_rate=0.015, **({"ent_coef": 0} if name == "SAC" else {})
    )
    agent.fit(8_000 if name in ("A2C", "REINFORCE") else 3_000, verbose=0)
    if hasattr(agent, "values"):
        value = agent.values([0])
    else:
        value = agent.q_values([0]).max() if name in CHOOSERS else agent.q_values([0], [0])
    assert value == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("name", "env", "demos"),
    twins_slow(
        [(name, "CartPole-v1", "cartpole") for name in ("DQfD", "BC")]
        + [(name, "CartPole-v1", None) for name in ("IQN", "QRDQN", "A2C", "REINFORCE")]
        + [(name, "Pendulum-v1", None) for name in ("DDPG", "TD3")]
        + [(name, "LunarLanderContinuous-v3", "lunar_lander_continuous") for name in ("SAC", "PPO")]
        + [("DQN", "LunarLander-v3", None)]
    ),
)
def test_a_seed_decides_the_run_whatever_interrupts_it(name, env, demos, new_process):
    def global_state():
        legacy = np.random.get_state()[1].tobytes()  # noqa: NPY002
        return random.getstate(), legacy, keras.config.floatx()

    class StopAtOnce(kerasrl.callbacks.Callback):
        def on_tick(self):
            self.agent.stop_training = True

    settings = {"demos": demos, "pretrain_updates": 250}
    if TABLE[name]["Replay, act and observe"]:
        settings["buffer_size"] = 700  # so that the ring wraps
    before = global_state()
    unbroken, stopped, other = (small(env, name, seed=seed, **settings) for seed in (1, 1, 2))
    assert weights(other) != weights(unbroken)
    unbroken.fit(1_500, verbose=0)

    stopped.fit(0, callbacks=[StopAtOnce()], verbose=0)
    if name != "BC":  # which is saved in the middle of its cloning
        stopped.fit(250, out="run", verbose=0)
        assert stopped.steps == 252
    stopped.evaluate(2)
    stopped.predict(stopped.observation_space.sample(), deterministic=False)
    stopped.close()
    if name != "BC":
        stopped.fit(560, verbose=0)  # ends within a rollout, a call's updates and some episodes
        assert stopped.tally.lengths.any()
    stopped.save("agent.h5")
    assert global_state() == before
    assert weights(stopped) != weights(unbroken)

    size = stopped.observation_space.shape
    np.save("seen.npy", seen := np.random.default_rng(0).normal(size=(200, *size)))
    new_process(
        "import sys, keras, numpy as np; sys.modules['kerasrl'] = None\n"
        "model = keras.models.load_model('agent.h5', compile=False)\n"
        "np.save('outputs.npy', model(np.load('seen.npy'))); del sys.modules['kerasrl']\n"
        "import kerasrl, examples.qr_dqn\n"
        "a = kerasrl.load('agent.h5'); a.fit(688); a.save('agent.h5')"
    )
    outputs = np.load("outputs.npy")
    is_discrete = isinstance(stopped.action_space, spaces.Discrete)
    deployed = outputs.argmax(1) if is_discrete else outputs
    assert deployed == pytest.approx(stopped.predict(seen), abs=1e-3)
    assert len(np.unique(deployed)) > 1
    assert weights(kerasrl.load("agent.h5")) == weights(unbroken)


@pytest.mark.parametrize("name", TABLE)
def test_predict_takes_one_observation_or_a_batch(name):
    agent, batch = for_signs(name), np.array([[0, 1], [1, 1], [2, 1]])
    for deterministic in (True, False):
        assert agent.action_space.contains(agent.predict(batch[0], deterministic=deterministic))
    assert np.allclose(agent.predict(batch), [agent.predict(list(one)) for one in batch])
    with pytest.raises(EnvError, match=r"shape \(3,\), but its space has shape \(2,\)"):
        agent.predict([1, 2, 3])
