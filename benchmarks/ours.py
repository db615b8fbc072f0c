"""One run of kerasrl: python -m benchmarks.ours WORKLOAD SEED."""

import json
import sys

import kerasrl
from benchmarks.judge import Judge, steps_per_second
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, EqualSettings, TimeToSolved
from kerasrl import DQN  # imports TensorFlow, before any clock starts


class Judged(kerasrl.callbacks.Callback):
    def __init__(self, judge: Judge) -> None:
        self.judge = judge

    def on_step_end(self, steps: int, logs: dict[str, float]) -> None:
        self.agent.stop_training = self.judge.is_over(steps, self.agent.predict)


def time_to_solved(workload: TimeToSolved, seed: int) -> dict[str, float]:
    judge = Judge(workload)
    kerasrl.build(workload.config, seed=seed).fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
    return judge.result


def equal_settings(workload: EqualSettings, seed: int) -> dict[str, float]:
    extras_off = dict.fromkeys(
        ("double", "dueling", "prioritized", "layer_norm", "noise_weighting"), False
    )
    settings = workload.shared_settings | extras_off | {"n_step": 1, "huber_delta": 1}
    agent = DQN(workload.env, seed=seed, n_envs=1, hidden=workload.hidden, **settings)
    return steps_per_second(workload, lambda steps: agent.fit(steps, verbose=0))


if __name__ == "__main__":
    workload, seed = WORKLOADS[sys.argv[1]], int(sys.argv[2])
    measure = time_to_solved if isinstance(workload, TimeToSolved) else equal_settings
    print(json.dumps({**measure(workload, seed), "version": kerasrl.__version__}))
