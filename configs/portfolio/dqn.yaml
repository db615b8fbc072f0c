agent: dqn
env: kerasrl/Portfolio-v0
env_kwargs: {window: 8}
steps: 320000
network: portfolio_cnn
filters: [8, 16]
hidden: [32]
n_envs: 64
train_freq: 32
# An allocation changes little but the next bars' rewards, and those are mostly noise.
gamma: 0.7
n_step: 1
exploration_final_eps: 0.5
noise_weighting: false
learning_rate_schedule: cosine
learning_rate_steps: 320000
average_rate: 0.002
eval_freq: 80000
