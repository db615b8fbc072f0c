"""Learn the whole distribution of returns, and look at it before the first move."""

import gymnasium as gym

import kerasrl

agent = kerasrl.build("lunar_lander/iqn", seed=0)
agent.fit(agent.planned_steps)
print("Score:", agent.evaluate(episodes=100, seed=0))

observation, _ = gym.make("LunarLander-v3").reset(seed=0)
action = agent.predict(observation)
bad, middling, good = agent.quantiles(observation, [0.1, 0.5, 0.9])[:, action]
print(f"It expects a discounted return of {middling:.0f}, and {bad:.0f} to {good:.0f} mostly.")
