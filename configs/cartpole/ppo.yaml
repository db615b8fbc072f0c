agent: ppo
env: CartPole-v1
steps: 50000
