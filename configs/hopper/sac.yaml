agent: sac
env: Hopper-v5
steps: 700000
gamma: 0.99
n_step: 5
train_freq: 2
prioritized: true
target_entropy: 0
