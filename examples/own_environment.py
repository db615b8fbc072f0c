"""Train in an environment of your own. Its observations and rewards need no scaling."""

import gymnasium as gym
import numpy as np

import kerasrl


class Thermostat(gym.Env):
    """Switch a heater off or on, to hold a room at 21 degrees for 100 minutes."""

    observation_space = gym.spaces.Box(-50, 100, (2,))  # inside and outside temperature
    action_space = gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.inside, self.outside = self.np_random.uniform([12, -5], [28, 15])
        self.minutes = 0
        return np.float32([self.inside, self.outside]), {}

    def step(self, action):
        self.inside += 0.03 * (self.outside - self.inside) + action
        self.minutes += 1
        reward = -abs(self.inside - 21)
        return np.float32([self.inside, self.outside]), reward, False, self.minutes == 100, {}


agent = kerasrl.DQN(Thermostat, seed=0)  # the class, so that the agent can make copies
agent.fit(30_000)
print("Degree-minutes off target:", -agent.evaluate(episodes=100, seed=0).mean_return)
agent.save("thermostat.h5")

agent = kerasrl.load("thermostat.h5", env=Thermostat)  # a file holds no code
print("At 18 degrees the heater is", ["off", "on"][agent.predict([18, 5])])
