"""One run of a peer, in the peers' environment: python -m benchmarks.peer SIDE WORKLOAD SEED."""

import importlib
import json
import sys
from typing import Any

from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack

from benchmarks.judge import Judge, steps_per_second
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, EqualSettings, TimeToSolved


def falling(start: float, steps: int) -> Any:
    """A peer's schedule is a function of the share of the step budget that is left."""
    return lambda left: start * max(0.0, 1 - (1 - left) * STEP_BUDGET / steps)


def time_to_solved(library: Any, workload: TimeToSolved, seed: int) -> dict[str, float]:
    judge, settings = Judge(workload), dict(workload.peer_settings)
    if workload.peer_decay_steps:
        for name in ("learning_rate", "clip_range"):
            settings[name] = falling(settings[name], workload.peer_decay_steps)
    env = make_vec_env(workload.env, workload.peer_envs, seed)
    model = getattr(library, workload.agent)("MlpPolicy", env, seed=seed, **settings)

    def policy(observations: Any) -> Any:
        return model.predict(observations, deterministic=True)[0]

    model.learn(STEP_BUDGET, callback=lambda *_: not judge.is_over(model.num_timesteps, policy))
    return judge.result


def atari(env_id: str, seed: int) -> Any:
    """The peers' standard preprocessing, which does its own frame skipping."""
    env = make_atari_env(f"ale_py:{env_id}", seed=seed, env_kwargs={"frameskip": 1})
    return VecFrameStack(env, 4)


def equal_settings(library: Any, workload: EqualSettings, seed: int) -> dict[str, float]:
    if workload.is_atari:
        # Both peers' CnnPolicy is the 84x84 network, with its dense layer of 512.
        policy, env, network = "CnnPolicy", atari(workload.env, seed), {}
    else:
        policy, network = "MlpPolicy", {"net_arch": list(workload.hidden)}
        env = make_vec_env(workload.env, workload.n_envs, seed)
    agent = getattr(library, workload.agent)
    model = agent(policy, env, seed=seed, policy_kwargs=network, **workload.settings)
    return steps_per_second(workload, lambda steps: model.learn(steps, reset_num_timesteps=False))


if __name__ == "__main__":
    side, name, seed = sys.argv[1:]
    library, workload = importlib.import_module(side), WORKLOADS[name]
    if isinstance(workload, TimeToSolved):
        result = time_to_solved(library, workload, int(seed))
    else:
        result = equal_settings(library, workload, int(seed))
    print(json.dumps({**result, "version": library.__version__}))
