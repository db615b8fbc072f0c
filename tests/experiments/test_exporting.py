from pathlib import Path

import gymnasium as gym
import keras
import numpy as np
import pytest
from gymnasium import spaces

import kerasrl
from kerasrl.collection.spaces import MASK
from kerasrl.errors import FileError, SettingsError
from kerasrl.experiments.exporting import runtimes, trials
from kerasrl.experiments.exporting.writing import FORMATS, export
from tests.envs import Counter, Doors
from tests.small import small, weights

VECTOR, CHOICE = spaces.Box(-1, 1, (3,)), spaces.Discrete(3, start=-1)
NESTED = spaces.Dict(
    arm=spaces.Tuple([spaces.Discrete(3, start=5), spaces.MultiBinary(2)]),
    mask=spaces.Box(0, 1, (), np.float64),
)


def with_gelu(inputs):
    return keras.Model(inputs, keras.layers.Dense(8, activation="gelu")(inputs))


def shaken(observations=VECTOR, actions=CHOICE, agent="DQN", **settings):
    """An agent with no environment, whose units and weights are as varied as a trained one's."""
    agent = small(None, agent, observation_space=observations, action_space=actions, **settings)
    network, space = agent.network, agent.windows.space
    space.seed(0)
    network.cover([agent.windows.stack([space.sample() for _ in range(20)], "")], np.ones(1))
    noise = np.random.default_rng(0).normal(0, 0.2, network.online.shape).astype(np.float32)
    network.start_again_from(network.online.numpy() + noise, network.descent.get_state())
    return agent


def left_behind():
    return [path.name for path in Path().iterdir()]


CASES = {
    "nested, in parts, masked": {
        "observations": NESTED,
        "actions": spaces.MultiDiscrete([[2, 3], [4, 2]], np.int8, start=[[1, 1], [-2, 0]]),
        "history": 2,
    },
    "risk, many parts, masked": {
        "agent": "IQN",
        "risk": "deviation",
        "actions": spaces.MultiDiscrete([9, 3, 7]),
    },
    "far from zero, float64": {
        "agent": "PPO",
        "observations": spaces.Box(1e6, 1e6 + 4, (3,)),
        "actions": spaces.Box(-0.1, 0.3, (2, 2), np.float64),
    },
    "a long lstm, whole numbers": {
        "agent": "TD3",
        "network": "lstm",
        "history": 17,
        "actions": spaces.Box(-5, 20, (), np.int16),
    },
    "cnn": {"observations": spaces.Box(0, 255, (6, 7, 3), np.uint8), "filters": (4,)},
    "own": {"network": with_gelu},
}


@pytest.mark.parametrize("case", CASES)
def test_every_format_acts_as_predict_does(case):
    agent, is_masked = shaken(**CASES[case]), "masked" in case
    observations = [agent.windows.space.sample() for _ in range(50)]
    frames, masks = agent.windows.stack(observations, ""), {}
    if is_masked:
        masks = {MASK: np.tile(np.arange(agent.actions.mask_width) % 2 == 1, (50, 1))}
    expected = agent.predict(agent.windows.nest(frames), **masks)
    assert len(np.unique(expected, axis=0)) > 1
    for format in FORMATS:
        made = export(agent, format, format, mask=is_masked)
        inputs = dict(zip([x.name for x in made.inputs], (frames | masks).values(), strict=True))
        given = runtimes.RUNTIMES[format].open(made.path)(**inputs)
        assert given.dtype == expected.dtype == made.output.dtype
        assert given == pytest.approx(expected, abs=1e-5)
        assert all(np.asarray(action) in agent.action_space for action in given)
    assert sorted(left_behind()) == sorted(FORMATS)


def test_the_command_needs_no_environment_and_its_exports_no_kerasrl(run, new_process):
    agent = shaken(NESTED, wrappers=["mine:Wrapper"])
    agent.recipe = agent.recipe._replace(env_id="mine:Robot-v0")
    agent.save("agent.h5", replay=False)
    code, out, err = run("export agent.h5 --out deep/agent --mask")
    assert code == 0
    assert "without its environment" in err
    assert out.splitlines()[1:6] == [
        "  input  arm_0: int64 [batch]",
        "  input  arm_1: int8 [batch, 2]",
        "  input  mask_: float64 [batch]",
        "  input  mask: bool [batch, 3]",
        "  output action: int64 [batch]",
    ]
    assert "mask_ is observation['mask']" in out
    assert "wrappers (mine:Wrapper) aren't inside" in out
    action = agent.predict({"arm": (6, [0, 1]), "mask": 0.5}, mask=[1, 0, 1])
    new_process(
        "import sys, tensorflow as tf\n"
        "model = tf.saved_model.load('deep/agent')\n"
        f"assert model.serve([6], [[0, 1]], [0.5], [[True, False, True]])['action'] == {action}\n"
        "assert 'kerasrl' not in sys.modules"
    )


def test_an_environments_mask_is_an_input_unless_refused_and_the_agent_is_untouched():
    agent = small(Doors)
    before = weights(agent), agent.steps, agent.collector.get_state()
    assert [x.name for x in export(agent, "with").inputs] == ["observation", "mask"]
    assert [x.name for x in export(agent, "without", mask=False).inputs] == ["observation"]
    assert (weights(agent), agent.steps, agent.collector.get_state()) == before


def test_masks_are_remembered_and_what_exists_once_is_never_stepped():
    agent = small(env := Counter())
    assert "--mask" in str(export(agent, "unsure"))
    agent.act([0], mask=[1, 0])
    agent.save("light.h5", replay=False)
    kerasrl.load("light.h5", env=env).save("light.h5", replay=False)
    assert export(kerasrl.load("light.h5", env=env), "sure").inputs[-1].name == "mask"
    assert env.total_steps == 0


def test_a_folders_name_is_no_pattern():
    assert export(shaken(), "run [1]/model.tflite").path.is_file()


def test_an_environment_that_fails_stops_no_export():
    with pytest.warns(UserWarning, match="Counter raised .*drawn observations"):
        assert export(small(lambda: Counter(nan="reward"), n_envs=1), "model").checked == 1_000


def test_trials_have_the_scale_of_what_was_learnt_from():
    agent = small(None, observation_space=spaces.Box(-np.inf, np.inf, (2,)), action_space=CHOICE)
    seen = np.random.default_rng(0).normal([5_000, 0], [100, 0.01], (500, 2))
    agent.network.cover([{"observation": seen}], np.ones(1))
    drawn = trials.frames_for(agent, None)[0]["observation"]
    assert drawn.mean(axis=0) == pytest.approx([5_000, 0], rel=0.01, abs=0.01)
    assert drawn.std(axis=0) == pytest.approx([100, 0.01], rel=0.2)


def test_a_tie_may_go_either_way_but_not_to_a_masked_action():
    agent = small(None, "PPO", observation_space=VECTOR, action_space=CHOICE)  # starts indifferent
    frames = {"observation": np.zeros((2, 3), np.float32), MASK: np.array([[1, 1, 0]] * 2, bool)}
    trials.compare(agent, frames, np.array([-1, 0]), "")
    with pytest.raises(kerasrl.KerasRLError, match="differs from predict on 1 of 2"):
        trials.compare(agent, frames, np.array([0, 1]), "")


@pytest.mark.parametrize(("actions", "factor"), [(CHOICE, -1), (spaces.Box(-1, 1, (2,)), 1.01)])
def test_an_export_that_acts_otherwise_leaves_nothing(actions, factor):
    agent = shaken(actions=actions, agent="PPO")
    kernel = agent.model.get_layer("net.policy").kernel
    kernel.assign(kernel * factor)  # `predict` has its own copy
    with pytest.raises(kerasrl.KerasRLError, match="new/model isn't written.*differs from predict"):
        export(agent, "new/model")
    assert left_behind() == []


def test_what_a_converter_lacks_is_one_line(capfd):
    agent = shaken(spaces.Box(0, 9, (2,), np.uint64))
    with pytest.raises(kerasrl.KerasRLError, match=r"converting to litert failed.*Cast.*op$"):
        export(agent, "model.tflite")
    assert (left_behind(), capfd.readouterr().err) == ([], "")


def test_bad_requests_are_refused_and_nothing_is_written_over(monkeypatch):
    agent = small(lambda: gym.make("Pendulum-v1"), "SAC")
    Path("mine").write_text("kept")
    with pytest.raises(FileError, match="never written over"):
        export(agent, "mine")
    with pytest.raises(FileError, match="Can't write mine/model"):
        export(agent, "mine/model")
    with pytest.raises(SettingsError, match="Did you mean 'litert'"):
        export(agent, "model", "tflite")
    with pytest.raises(SettingsError, match="names no format"):
        export(agent, "model.pt")
    with pytest.raises(SettingsError, match="continuous, and have no mask"):
        export(agent, "model", mask=True)
    with pytest.raises(SettingsError, match="takes an agent"):
        export("agent.h5", "model")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SettingsError, match=r'pip install "\.\[onnx\]"'):
        export(agent, "model.onnx")
    assert (left_behind(), Path("mine").read_text()) == (["mine"], "kept")
