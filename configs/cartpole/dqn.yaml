agent: dqn
env: CartPole-v1
steps: 50000
