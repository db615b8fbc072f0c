"""One run of a peer, in the peers' environment: python -m benchmarks.peer JOB."""

import importlib
import json
import sys
from typing import Any

from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack

from benchmarks.judge import Judge, steps_per_second
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, EqualSettings, Job, TimeToSolved


def falling(start: float, steps: int) -> Any:
    """A peer's schedule is a function of the share of the step budget that is left."""
    return lambda left: start * max(0.0, 1 - (1 - left) * STEP_BUDGET / steps)


def time_to_solved(library: Any, workload: TimeToSolved, job: Job) -> dict[str, float]:
    judge, seed = Judge(workload, job.limit), job.seed
    settings = dict(job.translated)
    if job.settings == "tuned":
        settings = workload.peer_settings | {"n_envs": workload.peer_envs}
        for name in ("learning_rate", "clip_range") if workload.peer_decay_steps else ():
            settings[name] = falling(settings[name], workload.peer_decay_steps)
    env = make_vec_env(workload.env, settings.pop("n_envs", 1), seed)
    model = getattr(library, workload.agent)("MlpPolicy", env, seed=seed, **settings)

    def policy(observations: Any) -> Any:
        return model.predict(observations, deterministic=True)[0]

    model.learn(STEP_BUDGET, callback=lambda *_: not judge.is_over(model.num_timesteps, policy))
    return judge.result


def atari(env_id: str, seed: int) -> Any:
    """The peers' standard preprocessing, which does its own frame skipping."""
    env = make_atari_env(f"ale_py:{env_id}", seed=seed, env_kwargs={"frameskip": 1})
    return VecFrameStack(env, 4)


def equal_settings(library: Any, workload: EqualSettings, job: Job) -> dict[str, float]:
    seed = job.seed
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
    job = Job(**json.loads(sys.argv[1]))
    library, workload = importlib.import_module(job.side), WORKLOADS[job.workload]
    measure = time_to_solved if isinstance(workload, TimeToSolved) else equal_settings
    print(json.dumps({**measure(library, workload, job), "version": library.__version__}))
