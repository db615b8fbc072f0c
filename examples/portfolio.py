"""Cash and three assets, of which only the first can be predicted. Try "portfolio/dqn" too."""

import kerasrl

edge, walk = kerasrl.MarkovMarket(), kerasrl.MarkovMarket([0.5, 0.5])
prices = {  # or a file with a column for each asset, or a list of files
    "first": edge.sample(20_000, seed=0),
    "second": walk.sample(20_000, seed=1),
    "third": walk.sample(20_000, seed=2),
}
agent = kerasrl.build("portfolio/ppo", env_kwargs={"prices": prices}, seed=0)
agent.fit(agent.planned_steps)
print(kerasrl.backtest(agent))
