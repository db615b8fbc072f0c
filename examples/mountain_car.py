"""Start from a shipped config, and pass the script that played its demonstrations."""

import kerasrl

agent = kerasrl.build("mountain_car/dqfd", seed=0)
agent.fit(agent.planned_steps)
print(f"Teacher: {agent.demos.returns.mean():.1f}")
print("Agent:", agent.evaluate(episodes=100, seed=0))
