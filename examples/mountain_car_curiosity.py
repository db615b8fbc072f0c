"""Every step costs the same until the flag. Curiosity pays PPO for new places on the way."""

import kerasrl

agent = kerasrl.PPO("MountainCar-v0", curiosity=True, seed=0)
agent.fit(300_000)
result = agent.evaluate(episodes=100, seed=0)
print(f"It reaches the flag in {(result.lengths < 200).mean():.0%} of episodes: {result}")
