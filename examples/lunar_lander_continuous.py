"""Land with throttles, first from nothing and then from ten scripted landings."""

import kerasrl

for demos in (None, "lunar_lander_continuous"):
    agent = kerasrl.build("lunar_lander_continuous/sac", demos=demos, seed=0, stop_at=220)
    agent.fit(agent.planned_steps)
    print(f"After {agent.steps:,} steps: {agent.evaluate(episodes=100, seed=0)}")
