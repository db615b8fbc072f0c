"""Trains four agents, times `predict`, and runs each export in a process without kerasrl."""

import importlib.util
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

CONFIGS = ("lunar_lander/dqn", "lunar_lander/iqn", "pendulum/sac", "lunar_lander/ppo")
STEPS = {"dqn": 50_000, "iqn": 50_000, "sac": 10_000, "ppo": 200_000}
FORMATS = ("saved_model", "litert", "onnx")
OBSERVATIONS = 1_000


def microseconds(call, observations: np.ndarray) -> float:
    """The fastest of nine passes over the observations, one at a time."""
    passes = timeit.repeat(lambda: [call(x) for x in observations], number=1, repeat=9)
    return 1e6 * min(passes) / len(observations)


def train_and_export(folder: Path) -> None:
    import kerasrl

    for config in CONFIGS:
        name = config.split("/")[1]
        agent = kerasrl.build(config, hidden=(64, 64), seed=101)
        agent.fit(STEPS[name], verbose=0)
        # Other episodes than those that `export` itself checks on.
        demos = kerasrl.Demonstrations.record(None, agent, 20, seed=1_000)
        seen = demos.episodes.frames["observation"]
        seen = np.random.default_rng(0).choice(seen, OBSERVATIONS, replace=False)
        np.savez(folder / name, observations=seen, actions=[agent.predict(x) for x in seen])
        for format in FORMATS:
            kerasrl.export(agent, folder / f"{name}.{format}", format)
        took = microseconds(agent.predict, seen)
        print(f"{config}: scores {demos.returns.mean():.0f}; predict takes {took:.1f} µs")


def opened(path: Path, format: str):
    """A function from a batch of observations to actions."""
    if format == "onnx":
        import onnxruntime

        session = onnxruntime.InferenceSession(path)
        return lambda x: session.run(None, {"observation": x})[0]
    import tensorflow as tf

    if format == "saved_model":
        model = tf.saved_model.load(path)
        return lambda x: model.serve(x)["action"].numpy()
    interpreter = tf.lite.Interpreter
    if importlib.util.find_spec("ai_edge_litert"):
        from ai_edge_litert.interpreter import Interpreter as interpreter
    run = interpreter(str(path)).get_signature_runner()
    return lambda x: run(observation=x)["action"]


def compare(folder: Path) -> None:
    for name in STEPS:
        with np.load(folder / f"{name}.npz") as saved:
            observations, actions = saved["observations"], saved["actions"]
        for format in FORMATS:
            act = opened(folder / f"{name}.{format}", format)
            singly = np.concatenate([act(x[None]) for x in observations])
            errors = np.abs([singly - actions, act(observations) - actions]).max(axis=0)
            print(
                f"{name} as {format}: {np.sum(errors < 1e-4):,} of {len(errors):,} agree, "
                f"at most {errors.max():.1g} apart; "
                f"{microseconds(act, observations[:, None]):.0f} µs a call"
            )
    assert "kerasrl" not in sys.modules


if __name__ == "__main__":
    if sys.argv[1:]:
        compare(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            train_and_export(Path(folder))
            subprocess.run([sys.executable, __file__, folder], check=True)
