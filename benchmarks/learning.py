"""How well the default settings learn: each task's score on several seeds, in Markdown."""

import argparse
import multiprocessing
import os
import sys
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

import kerasrl
from benchmarks.judge import Judge
from benchmarks.ours import Judged
from benchmarks.tasks import Arms, Chain, cartpole_without_velocities, moved_pendulum
from benchmarks.workloads import STEP_BUDGET, WORKLOADS, TimeToSolved

LANDER, EPISODES, LOOK_EVERY = "LunarLander-v3", 100, 10_000
CONTINUOUS_LANDER = "LunarLanderContinuous-v3"


@dataclass(frozen=True)
class FinalScore:
    """The mean over 100 episodes after `steps`, in the environment's ordinary rewards."""

    env: str
    steps: int
    target: float
    demos: str | None = None
    one_demo: bool = False
    reward_factor: float = 1.0
    stretched: bool = False

    def make_env(self) -> gym.Env[Any, Any]:
        env = TransformReward(gym.make(self.env), lambda reward: self.reward_factor * reward)
        if not self.stretched:
            return env
        space = gym.spaces.Box(-np.inf, np.inf, env.observation_space.shape)
        return TransformObservation(env, lambda x: 1_000 * x + 5_000, space)

    def measure(self, seed: int) -> float:
        env = self.make_env if self.stretched or self.reward_factor != 1 else self.env
        if self.demos is None:
            agent = kerasrl.DQN(env, seed=seed)
        else:
            demos = kerasrl.Demonstrations.load(self.demos)
            demos = demos[seed % len(demos)] if self.one_demo else demos
            agent = kerasrl.DQfD(env, demos=demos, seed=seed)
        agent.fit(self.steps, verbose=0)
        return agent.evaluate(EPISODES, seed=seed).mean_return / self.reward_factor


@dataclass(frozen=True)
class ScoreWith:
    """The final mean return of an agent with some settings of its own."""

    env: Any
    steps: int
    target: float
    settings: dict[str, Any] = field(default_factory=dict)
    agent: str = "DQN"
    episodes: int = EPISODES
    n_demos: int | None = None  # of those that the settings name

    def measure(self, seed: int) -> float:
        settings = dict(self.settings)
        if self.n_demos:
            demos = kerasrl.Demonstrations.load(settings["demos"])
            settings["demos"] = demos[np.random.default_rng(seed).permutation(10)[: self.n_demos]]
        agent = getattr(kerasrl, self.agent)(self.env, seed=seed, **settings)
        agent.fit(self.steps, verbose=0)
        return agent.evaluate(self.episodes, seed=seed).mean_return


@dataclass(frozen=True)
class StepsSaved:
    """SAC's steps to solve the continuous lander with demonstrations, as a percentage of those
    that it needs without. The judge looks every 2,000 steps, first after those.
    """

    target, is_ceiling = 20, True

    def measure(self, seed: int) -> float:
        def steps(**settings: Any) -> float:
            judge = Judge(TimeToSolved(CONTINUOUS_LANDER, "", 200, 2_000, {}))
            agent = kerasrl.SAC(CONTINUOUS_LANDER, seed=seed, **settings)
            agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
            return judge.result["steps"] if judge.result["solved"] else np.nan

        return 100 * steps(demos="lunar_lander_continuous") / steps()


@dataclass(frozen=True)
class FlagsReached:
    """The percentage of episodes in which PPO's car arrives, after 300,000 steps."""

    curiosity: bool
    target = 50

    def measure(self, seed: int) -> float:
        agent = kerasrl.PPO("MountainCar-v0", curiosity=self.curiosity, seed=seed)
        agent.fit(300_000, verbose=0)
        return 100 * float(np.mean(agent.evaluate(EPISODES, seed=seed).lengths < 200))


class GamesWon:
    """The percentage of 200 games against three greedy geese in which ours comes first."""

    target = 50

    def measure(self, seed: int) -> float:
        agent = kerasrl.build("hungry_geese/ppo", seed=seed)
        agent.fit(agent.planned_steps, verbose=0)
        games = gym.make_vec("kerasrl/HungryGeese-v0", 50, reward="win")
        return 100 * agent.evaluate(200, seed=seed, env=games).mean_return


@dataclass(frozen=True)
class FarEnd:
    """The chain's return after 100,000 steps. Forward is the untrained agent's rarer action."""

    exploration: str
    target: float
    is_ceiling: bool = False

    def measure(self, seed: int) -> float:
        def made(forward: int) -> Any:
            env = partial(Chain, forward=forward)
            return kerasrl.DQN(env, exploration=self.exploration, seed=seed)

        agent = made(forward=int(made(1).predict(Chain().views).mean() < 0.5))
        agent.fit(100_000, verbose=0)
        return agent.evaluate(1).mean_return


@dataclass(frozen=True)
class LopsidedError:
    """The worst error in the risky arm's mean and quantiles, as a percentage of its range.

    It is infinite if the agent picks the wrong arm for its attitude to risk.
    """

    agent: str
    settings: dict[str, Any] = field(default_factory=dict)
    target, is_ceiling = 7, True

    def measure(self, seed: int) -> float:
        agent = getattr(kerasrl, self.agent)(Arms, seed=seed, **self.settings)
        agent.fit(20_000, verbose=0)
        errors = [agent.q_values([0])[0] - 50]
        if self.agent == "IQN":
            errors += list(agent.quantiles([0], [0.1, 0.5, 0.9])[:, 0] - [-100, 100, 100])
        is_right = agent.predict([0]) == ("risk" in self.settings)
        return np.abs(errors).max() / 2 if is_right else np.inf


class HandOver:
    """The lowest evaluation in 100,000 steps, as a percentage of the pre-trained score."""

    target = 80

    def measure(self, seed: int) -> float:
        agent = kerasrl.DQfD(LANDER, demos="lunar_lander", seed=seed)
        evaluation = kerasrl.callbacks.Evaluation(LOOK_EVERY, EPISODES)
        scores = np.array(agent.fit(100_000, callbacks=[evaluation], verbose=0)["eval_return"])
        return 100 * np.nanmin(scores[1:]) / scores[0]


@dataclass(frozen=True)
class StepsInOneEnvironment:
    """Steps until the judge passes an agent that has a single environment object."""

    workload: Any
    target: int
    is_ceiling = True

    def measure(self, seed: int) -> float:
        judge = Judge(self.workload)
        agent = kerasrl.DQN(gym.make(self.workload.env), seed=seed)
        agent.fit(STEP_BUDGET, callbacks=[Judged(judge)], verbose=0)
        return judge.result["steps"] if judge.result["solved"] else np.inf


def is_met(task: Any, figure: float) -> bool:
    return figure <= task.target if getattr(task, "is_ceiling", False) else figure >= task.target


TASKS: dict[str, Any] = {
    "lander, 10 demonstrations, no steps": FinalScore(LANDER, 0, 200, "lunar_lander"),
    "lander, hand-over, % kept": HandOver(),
    "lander, 1 demonstration": FinalScore(LANDER, 50_000, 200, "lunar_lander", one_demo=True),
    "car, 10 demonstrations": FinalScore("MountainCar-v0", 200_000, -105, "mountain_car"),
    "cartpole, one environment, steps": StepsInOneEnvironment(WORKLOADS["dqn_cartpole"], 28_000),
    "lander, one environment, steps": StepsInOneEnvironment(WORKLOADS["dqn_lunar"], 60_000),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "rewards x100": {"reward_factor": 100},
    "rewards x0.01": {"reward_factor": 0.01},
    "observations x1000 + 5000": {"stretched": True},
}
for name, task in {
    "cartpole": ("CartPole-v1", 100_000, 475),
    "acrobot": ("Acrobot-v1", 100_000, -100),
    "lander": (LANDER, 300_000, 200),
}.items():
    TASKS |= {f"{name}, {how}": FinalScore(*task, **changes) for how, changes in VARIANTS.items()}
TASKS |= {
    "chain, parameter noise": FarEnd("parameter_noise", 1),
    "chain, noisy net": FarEnd("noisy_net", 1),
    "chain, epsilon-greedy (expected to fail)": FarEnd("epsilon_greedy", 1, is_ceiling=True),
    "car, parameter noise": ScoreWith(
        "MountainCar-v0", 300_000, -110, {"exploration": "parameter_noise"}
    ),
    "arms, DQN, % error": LopsidedError("DQN"),
    "arms, IQN, % error": LopsidedError("IQN"),
    "arms, IQN with CVaR, % error": LopsidedError("IQN", {"risk": "cvar"}),
    "lander, IQN": ScoreWith(LANDER, 200_000, 200, agent="IQN"),
    "taxi": ScoreWith("Taxi-v4", 300_000, 7, episodes=1_000),
    "frozen lake": ScoreWith("FrozenLake-v1", 300_000, 0.7, episodes=2_000),
    "blackjack": ScoreWith("Blackjack-v1", 300_000, -0.07, episodes=20_000),
}
for network in ("dense", "lstm", "inception_lstm"):
    TASKS[f"hidden velocities, {network}"] = ScoreWith(
        cartpole_without_velocities, 50_000, 475, {"network": network, "history": 4}
    )
for agent in ("DDPG", "TD3", "SAC"):
    TASKS[f"pendulum, {agent}"] = ScoreWith("Pendulum-v1", 20_000, -200, agent=agent)
    TASKS[f"moved pendulum, {agent}"] = ScoreWith(moved_pendulum, 20_000, -20_000, agent=agent)
for agent, steps in {"TD3": 200_000, "SAC": 200_000, "PPO": 1_000_000}.items():
    TASKS[f"continuous lander, {agent}"] = ScoreWith(CONTINUOUS_LANDER, steps, 200, agent=agent)
for agent, steps in {"PPO": 100_000, "A2C": 500_000, "REINFORCE": 500_000}.items():
    TASKS[f"cartpole, {agent}"] = ScoreWith("CartPole-v1", steps, 475, agent=agent)
for agent in ("TD3", "SAC"):
    TASKS[f"continuous car, 5 demonstrations, {agent}"] = ScoreWith(
        "MountainCarContinuous-v0",
        20_000,
        90,
        {"demos": "mountain_car_continuous"},
        agent,
        n_demos=5,
    )
TASKS |= {
    "continuous lander, % of SAC's steps with 10 demonstrations": StepsSaved(),
    "car, % at the flag, PPO with curiosity": FlagsReached(curiosity=True),
    "car, % at the flag, PPO without": FlagsReached(curiosity=False),
    "geese, % won": GamesWon(),
    "lander, BC": ScoreWith(LANDER, 0, 200, {"demos": "lunar_lander"}, "BC"),
}


def measure(job: tuple[str, int]) -> float:
    return TASKS[job[0]].measure(job[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only tasks with any of these")
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103, 104, 105])
    args = parser.parse_args()
    names = [name for name in TASKS if any(word in name for word in args.words)]

    os.environ.update(TF_NUM_INTRAOP_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a core for each run
    print("| Task | Target | Each seed | Met |\n|---|---|---|---|")
    missed = False
    with multiprocessing.get_context("spawn").Pool() as pool:
        results = pool.imap(measure, [(name, seed) for name in names for seed in args.seeds])
        for name in names:
            scores, target = [next(results) for _ in args.seeds], TASKS[name].target
            met = sum(is_met(TASKS[name], score) for score in scores)
            missed |= met < 0.8 * len(scores)
            each = ", ".join(
                f"{score:.0f}" if abs(score) >= 100 else f"{score:.3g}" for score in scores
            )
            print(f"| {name} | {target} | {each} | {met} of {len(scores)} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
