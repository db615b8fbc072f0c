"""A game for four. PPO beats random geese, then greedy ones, and then plays its saved self."""

import gymnasium as gym

import kerasrl
from kerasrl.callbacks import Evaluation, StopAtScore

GAME = "kerasrl/HungryGeese-v0"


def win_rate_against(opponents):
    """With this reward, the mean return is the share of games won."""
    return gym.make_vec(GAME, 100, opponents=opponents, reward="win")


def train(agent, opponents, until, steps):
    judge = Evaluation(every=100_000, episodes=1_000, env=win_rate_against(opponents))
    agent.fit(steps, callbacks=[judge, StopAtScore(until)])
    agent.save("goose.h5", replay=False)


goose = kerasrl.build("hungry_geese/ppo", env_kwargs={"opponents": "random"}, seed=0)
train(goose, "random", until=0.8, steps=500_000)

goose = kerasrl.load("goose.h5", env_kwargs={"opponents": "greedy"})
train(goose, "greedy", until=0.9, steps=2_000_000)

rivals = [kerasrl.load("goose.h5"), "greedy", "greedy"]
goose = kerasrl.load("goose.h5", env_kwargs={"opponents": rivals})
train(goose, rivals, until=0.6, steps=1_000_000)

wins = goose.evaluate(200, seed=0, env=win_rate_against("greedy")).mean_return
print(f"It comes first against three greedy geese in {wins:.0%} of 200 games")
