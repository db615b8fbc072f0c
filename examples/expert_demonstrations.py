"""Record an expert, keep its episodes in a file, load them, and learn from them."""

import kerasrl


def expert(observation):
    """A script stands in for your expert: it pushes the cart under the falling pole."""
    position, velocity, angle, spin = observation
    return int(0.05 * position + 0.2 * velocity + 3.0 * angle + 0.7 * spin > 0)


kerasrl.Demonstrations.record("CartPole-v1", expert, episodes=5, seed=0).save("expert.h5")

demos = kerasrl.Demonstrations.load("expert.h5")
print(demos)
agent = kerasrl.DQfD("CartPole-v1", demos=demos, seed=0)
agent.fit(0)  # pre-training only
print("Score:", agent.evaluate(episodes=100, seed=0))
