"""Learn to land from ten demonstrations alone, and then from practice too."""

import kerasrl

agent = kerasrl.DQfD("LunarLander-v3", demos="lunar_lander", seed=0)
agent.fit(0)
print("Before its first step:", agent.evaluate(episodes=100, seed=0))
agent.fit(50_000)
print("After practice:", agent.evaluate(episodes=100, seed=0))
agent.save("lander.h5")
