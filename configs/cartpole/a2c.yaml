agent: a2c
env: CartPole-v1
steps: 200000
