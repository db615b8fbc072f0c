"""Land with PPO, and ask its critic what it expects."""

import gymnasium as gym

import kerasrl

agent = kerasrl.build("lunar_lander/ppo", seed=0)
agent.fit(agent.planned_steps)
print("Score:", agent.evaluate(episodes=100, seed=0))

observation, _ = gym.make("LunarLander-v3").reset(seed=0)
print(f"From the start it expects a discounted return of {agent.values(observation):.0f}.")
