agent: reinforce
env: CartPole-v1
steps: 300000
