"""From prices to a backtest and a signal. "trading/iqn" works the same way."""

import kerasrl

prices = kerasrl.MarkovMarket().sample(20_000, seed=0)  # or the path of your file

agent = kerasrl.build("trading/dqn", env_kwargs={"prices": prices}, seed=0)
agent.fit(agent.planned_steps, out="runs/trading")  # keeps the agent that is best on validation

print(kerasrl.backtest("runs/trading", prices, out="runs/trading/report.html"))
print(kerasrl.signal("runs/trading", prices, position="flat"))
