"""Taxi masks the moves that do nothing. Training finds the masks; `predict` is given them."""

import gymnasium as gym

import kerasrl

agent = kerasrl.build("taxi/dqn", seed=0)
agent.fit(agent.planned_steps)

env = gym.make("Taxi-v4")
observation, info = env.reset(seed=0)
total, is_over = 0, False
while not is_over:
    action = agent.predict(observation, mask=info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
    total, is_over = total + reward, terminated or truncated
print("One fare:", total)
