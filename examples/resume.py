"""Train into a run folder. Stop it with Ctrl-C and start it again: it goes on exactly."""

from pathlib import Path

import kerasrl

RUN, TOTAL_STEPS = Path("runs/resume-example"), 100_000

if (RUN / "checkpoint.h5").exists():
    agent = kerasrl.load(RUN)
    print(f"Going on from step {agent.steps:,}")
else:
    agent = kerasrl.DQN("CartPole-v1", seed=0)

agent.fit(max(0, TOTAL_STEPS - agent.steps), out=RUN)
print("Score:", agent.evaluate(episodes=100, seed=0))
