"""Train a DQN with its defaults, score it, and use it."""

import gymnasium as gym

import kerasrl

agent = kerasrl.DQN("CartPole-v1", seed=0)
agent.fit(40_000)
print("Score:", agent.evaluate(episodes=100, seed=0))

observation, _ = gym.make("CartPole-v1").reset(seed=0)
print("First push:", ["left", "right"][agent.predict(observation)])
