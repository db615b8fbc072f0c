"""Teach a simulated leg to hop. It needs MuJoCo: pip install ".[mujoco]"."""

import kerasrl

agent = kerasrl.build("hopper/sac", seed=0)
agent.fit(agent.planned_steps, out="runs/hopper")
print("Score:", kerasrl.load("runs/hopper/best.h5").evaluate(episodes=20, seed=0))
