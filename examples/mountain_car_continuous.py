"""Alone, SAC learns to stand still and save fuel. Five scripted drives show it the flag."""

import kerasrl

demos = kerasrl.Demonstrations.load("mountain_car_continuous")[:5]
agent = kerasrl.SAC("MountainCarContinuous-v0", demos=demos, seed=0)
agent.fit(20_000)
print(f"Teacher: {demos.returns.mean():.1f}. Agent: {agent.evaluate(episodes=100, seed=0)}")
