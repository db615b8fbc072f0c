"""CartPole with only positions shown. A short history lets the network work out the speeds."""

import gymnasium as gym
import numpy as np

import kerasrl


def make_env():
    positions = gym.spaces.Box(-np.inf, np.inf, (2,))
    return gym.wrappers.TransformObservation(gym.make("CartPole-v1"), lambda x: x[::2], positions)


agent = kerasrl.DQN(make_env, history=4, network="lstm", seed=0)
agent.fit(50_000)
print("Score:", agent.evaluate(episodes=100, seed=0))
