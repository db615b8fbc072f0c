"""Agents small enough to train in a moment, and a way to compare them."""

import numpy as np
import pytest

from kerasrl.experiments.building import agent_class

SMALL = {
    "hidden": (32,),
    "batch_size": 32,
    "learning_rate": 3e-3,
    "learning_starts": 64,
    "buffer_size": 10_000,
    "train_freq": 2,
    "updates_per_call": 8,
    "exploration_steps": 500,
    "pretrain_updates": 100,
    "log_interval": 100,
    "eval_freq": 200,
    "eval_episodes": 2,
    "seed": 0,
}
SHORT_ROLLOUTS = {"rollout_steps": 10, "n_epochs": 4}


def small(env="Signs-v0", agent="DQN", **settings):
    import tests.envs  # noqa: F401

    copies = {"n_envs": 4} if isinstance(env, str | type) or callable(env) else {}
    cls = agent_class(agent)
    fields = cls.settings_class.model_fields
    usual = {name: x for name, x in (SMALL | SHORT_ROLLOUTS).items() if name in fields}
    return cls(env, **(usual | copies | settings))


def weights(agent):
    """Every set of weights, as bytes."""
    networks = getattr(agent, "networks", [agent.network])
    return np.concatenate(
        [w for x in networks for w in x.get_state()["weights"].values()]
    ).tobytes()


def slow_among(cases, slow):
    """The cases of a test, of which `make slow` runs some in place of `make test`."""
    assert set(slow) <= set(cases)
    return [
        pytest.param(*x if isinstance(x, tuple) else [x], marks=[pytest.mark.slow] * (x in slow))
        for x in cases
    ]
