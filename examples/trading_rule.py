"""DQfD starts from a rule of yours, and goes on to learn from the market."""

import numpy as np

import kerasrl


def cross(bars):
    """Long while the fast average is above the slow one, and short while it is below."""
    return np.sign(bars["close"].rolling(5).mean() - bars["close"].rolling(20).mean())


prices = kerasrl.MarkovMarket().sample(20_000, seed=0)  # or the path of your file
agent = kerasrl.build("trading/dqfd", env_kwargs={"prices": prices}, demos=cross, seed=0)
agent.fit(0)
print("From the rule alone:", agent.evaluate())
agent.fit(agent.settings.learning_rate_steps)
print("After training:", agent.evaluate())
