"""A decision with no future: set a price for each customer. With gamma=0 the critic is a model
of the reward, which can be asked about prices that weren't tried.
"""

import gymnasium as gym
import numpy as np

import kerasrl


class Shop(gym.Env):
    """A customer buys if the price is under a budget, which is 0 to 2 times their usual spend."""

    observation_space = gym.spaces.Box(20, 60, (1,))
    action_space = gym.spaces.Box(0, 100, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.usual = self.np_random.uniform(20, 60, 1).astype(np.float32)
        return self.usual, {}

    def step(self, price):
        budget = self.np_random.uniform(0, 2 * self.usual[0])
        return self.usual, float(price[0]) if price[0] < budget else 0.0, True, False, {}


agent = kerasrl.TD3(Shop, gamma=0, action_noise=0.4, seed=0)
agent.fit(40_000)

prices = [[20], [40], [60]]
print("Price for a usual spend of 40 (the best is 40):", agent.predict([40]).round())
print("Takings at 20, 40 and 60 (truly 15, 20, 15):", agent.q_values([40], prices).round(1))
