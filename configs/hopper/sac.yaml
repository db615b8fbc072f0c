agent: sac
env: Hopper-v5
steps: 400000
learning_rate: 0.001
n_step: 5
target_entropy: 0
gamma: 0.99
