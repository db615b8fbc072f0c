agent: ddpg
env: Pendulum-v1
steps: 20000
hidden: [64, 64]
layer_norm: false
learning_starts: 400
learning_rate: 0.004
gamma: 0.98
n_step: 3
tau: 0.05
