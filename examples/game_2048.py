"""Learn 2048, and show how one game ends."""

import gymnasium as gym

import kerasrl

agent = kerasrl.build("2048/dqn", seed=0)
agent.fit(agent.planned_steps)
print("Score:", agent.evaluate(episodes=100, seed=0))

env = gym.make("kerasrl/2048-v0", render_mode="ansi")
board, info = env.reset(seed=0)
while info["action_mask"].any():
    board, _, _, _, info = env.step(agent.predict(board, mask=info["action_mask"]))
print(env.render())
