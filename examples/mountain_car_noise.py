"""Reach the flag with no demonstrations, by exploring with noise on the weights."""

import kerasrl

agent = kerasrl.DQN("MountainCar-v0", exploration="parameter_noise", seed=0)
agent.fit(200_000)
print("Score:", agent.evaluate(episodes=100, seed=0))
