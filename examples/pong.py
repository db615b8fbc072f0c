"""Pong from pixels, starting from a script's games. Needs the atari extra.

`pong/dqn` learns without them, and `pong/dqn_ram` from the console's memory. Ctrl-C saves, and
`kerasrl resume runs/pong` goes on.
"""

import kerasrl

agent = kerasrl.build("pong/dqfd", seed=0)
agent.fit(agent.planned_steps, out="runs/pong")
print("Score:", agent.evaluate(episodes=8, seed=0))
