"""Swing a pendulum up with each of the agents for continuous actions."""

import kerasrl

for name in ("sac", "td3", "ddpg"):
    agent = kerasrl.build(f"pendulum/{name}", seed=0)
    agent.fit(agent.planned_steps, verbose=0)
    print(f"{name}: {agent.evaluate(episodes=100, seed=0)}")

print("Torque when hanging still:", agent.predict([-1, 0, 0]))
