"""Train until a score is reached, with a callback of your own beside the stock ones."""

import kerasrl
from kerasrl.callbacks import Callback, Evaluation, KeepBest, StopAtScore


class QuickestSwing(Callback):
    steps = 500

    def on_episode_end(self, episode, logs):
        self.steps = min(self.steps, logs["length"])


quickest = QuickestSwing()
agent = kerasrl.DQN("Acrobot-v1", seed=0)
agent.fit(
    100_000,
    callbacks=[Evaluation(every=5_000), KeepBest("acrobot.h5"), StopAtScore(-90), quickest],
)
print(f"The quickest swing-up in training took {quickest.steps} steps.")
print("Score:", kerasrl.load("acrobot.h5").evaluate(episodes=100, seed=0))
