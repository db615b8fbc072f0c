"""The three policy-gradient agents side by side. They share one interface."""

import kerasrl

for name in ("ppo", "a2c", "reinforce"):
    agent = kerasrl.build(f"cartpole/{name}", seed=0, stop_at=495, eval_freq=5_000)
    agent.fit(agent.planned_steps, verbose=0)
    print(f"{name}: {agent.evaluate(episodes=100, seed=0)}, after {agent.steps:,} steps")
