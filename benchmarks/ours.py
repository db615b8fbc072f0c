"""One run of kerasrl: python -m benchmarks.ours JOB, where that is a `Job` as JSON."""

import json
import sys

import kerasrl
from benchmarks.judge import Judge, steps_per_second
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, EqualSettings, Job, TimeToSolved
from kerasrl.experiments.building import agent_class

PLAIN = {"layer_norm": False, "average_rate": 1}
PLAIN_REPLAY = PLAIN | {"prioritized": False, "n_step": 1}
PLAIN_Q = {"double": False, "dueling": False, "noise_weighting": False, "huber_delta": 1}
EXTRAS_OFF = {
    "DQN": PLAIN_REPLAY | PLAIN_Q,
    "SAC": PLAIN_REPLAY | {"policy_delay": 1},
    "PPO": PLAIN | {"activation": "tanh"},
}


class Judged(kerasrl.callbacks.Callback):
    def __init__(self, judge: Judge) -> None:
        self.judge = judge

    def on_step_end(self, steps: int, logs: dict[str, float]) -> None:
        self.agent.stop_training = self.judge.is_over(steps, self.agent.predict)


def time_to_solved(workload: TimeToSolved, job: Job) -> dict[str, float]:
    judge = Judge(workload, job.limit)
    if job.settings == "tuned":
        agent = kerasrl.build(workload.config, seed=job.seed)
    else:
        agent = getattr(kerasrl, workload.agent)(workload.env, seed=job.seed)
    agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
    return judge.result


def equal_settings(workload: EqualSettings, job: Job) -> dict[str, float]:
    settings = workload.settings | EXTRAS_OFF[workload.agent]
    if "n_steps" in settings:
        settings["rollout_steps"] = settings.pop("n_steps")
    shape = {"n_envs": workload.n_envs, "hidden": workload.hidden}
    agent = getattr(kerasrl, workload.agent)(workload.env, seed=job.seed, **shape, **settings)
    return steps_per_second(workload, lambda steps: agent.fit(steps, verbose=0))


if __name__ == "__main__":
    job = Job(**json.loads(sys.argv[1]))
    workload = WORKLOADS[job.workload]
    agent_class(workload.agent)  # imports TensorFlow, before any clock starts
    measure = time_to_solved if isinstance(workload, TimeToSolved) else equal_settings
    print(json.dumps({**measure(workload, job), "version": kerasrl.__version__}))
