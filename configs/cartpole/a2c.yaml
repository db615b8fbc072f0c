agent: a2c
env: CartPole-v1
steps: 500000
