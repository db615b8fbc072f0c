"""Own the loop: the agent needs only the spaces, and is told what happened."""

import gymnasium as gym

import kerasrl

TOTAL_STEPS = 20_000

env = gym.make("CartPole-v1")
agent = kerasrl.DQN(observation_space=env.observation_space, action_space=env.action_space, seed=0)

observation, _ = env.reset(seed=0)
while agent.steps < TOTAL_STEPS:
    action = agent.act(observation)
    observation, reward, terminated, truncated, _ = env.step(action)
    agent.observe(reward, observation, terminated, truncated)
    if terminated or truncated:
        observation, _ = env.reset()

print("Score:", agent.evaluate(episodes=100, seed=0, env="CartPole-v1"))
