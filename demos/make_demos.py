"""Records the shipped demonstrations: ten episodes of each task, played by a short script."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic

import kerasrl

LANDER = gym.make("LunarLander-v3")
CONTINUOUS_LANDER = gym.make("LunarLanderContinuous-v3")


def balance_pole(observation: np.ndarray) -> int:
    """Push the cart under where the pole is heading, leaning a little toward the middle."""
    position, velocity, angle, spin = observation
    return int(0.05 * position + 0.2 * velocity + 3.0 * angle + 0.7 * spin > 0)


def rock_car(observation: np.ndarray) -> int:
    """Push the way the car already moves. This gets there, but not by the shortest way."""
    return 2 if observation[1] >= 0 else 0


def rock_car_smoothly(observation: np.ndarray) -> np.ndarray:
    """The same with a throttle, which is eased because force has a cost."""
    return np.array([0.6 if observation[1] > 0 else -0.6])


def pump_swing(observation: np.ndarray) -> int:
    """Turn the joint with the outer link's swing and against the inner link's."""
    inner_spin, outer_spin = observation[4:]
    return 2 if outer_spin - 2.0 * inner_spin > 0 else 0


def land(observation: np.ndarray) -> int:
    """The heuristic that comes with Gymnasium's LunarLander."""
    return heuristic(LANDER, observation)


def land_smoothly(observation: np.ndarray) -> np.ndarray:
    return heuristic(CONTINUOUS_LANDER, observation)


TASKS = {
    "cartpole": ("CartPole-v1", balance_pole, "a script (a linear controller)"),
    "mountain_car": ("MountainCar-v0", rock_car, "a script (push with the velocity)"),
    "acrobot": ("Acrobot-v1", pump_swing, "a script (pump the swing)"),
    "lunar_lander": ("LunarLander-v3", land, "a script (Gymnasium's heuristic)"),
    "mountain_car_continuous": (
        "MountainCarContinuous-v0",
        rock_car_smoothly,
        "a script (push with the velocity)",
    ),
    "lunar_lander_continuous": (
        "LunarLanderContinuous-v3",
        land_smoothly,
        "a script (Gymnasium's heuristic)",
    ),
}

if __name__ == "__main__":
    for name, (env, policy, player) in TASKS.items():
        demos = kerasrl.Demonstrations.record(env, policy, episodes=10, seed=0, player=player)
        demos.save(Path(__file__).parent / f"{name}.h5")
        print(name, demos)
