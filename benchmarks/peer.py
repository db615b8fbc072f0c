"""One run of a peer, in the peers' environment: python -m benchmarks.peer SIDE WORKLOAD SEED."""

import importlib
import json
import sys
from typing import Any

from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack

from benchmarks.judge import Judge, steps_per_second
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, EqualSettings, TimeToSolved


def time_to_solved(library: Any, workload: TimeToSolved, seed: int) -> dict[str, float]:
    judge = Judge(workload)
    model = library.DQN(
        "MlpPolicy",
        workload.env,
        seed=seed,
        policy_kwargs={"net_arch": list(workload.peer_hidden)},
        exploration_fraction=workload.peer_exploration_steps / STEP_BUDGET,
        **workload.peer_settings,
    )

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
        policy, env, network = "MlpPolicy", workload.env, {"net_arch": list(workload.hidden)}
    model = library.DQN(policy, env, seed=seed, policy_kwargs=network, **workload.shared_settings)
    return steps_per_second(workload, lambda steps: model.learn(steps, reset_num_timesteps=False))


if __name__ == "__main__":
    side, name, seed = sys.argv[1:]
    library, workload = importlib.import_module(side), WORKLOADS[name]
    if isinstance(workload, TimeToSolved):
        result = time_to_solved(library, workload, int(seed))
    else:
        result = equal_settings(library, workload, int(seed))
    print(json.dumps({**result, "version": library.__version__}))
