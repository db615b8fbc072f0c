agent: dqn
env: kerasrl/2048-v0
steps: 3000000
n_envs: 64
hidden: [256, 128]
learning_rate: 0.001
gamma: 0.99
train_freq: 16
n_step: 2
noise_weighting: false
prioritized: false
exploration_final_eps: 0.01
