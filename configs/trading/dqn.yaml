agent: dqn
env: kerasrl/Trading-v0
env_kwargs: {window: 8}
steps: 320000
network: inception_lstm
filters: [8]
lstm_units: 16
hidden: [32]
n_envs: 64
batch_size: 128
train_freq: 32
# A position changes little but the next bars' rewards, and those are mostly noise.
gamma: 0.7
n_step: 1
exploration_final_eps: 0.5
noise_weighting: false
learning_rate_schedule: cosine
learning_rate_steps: 320000
average_rate: 0.002
eval_freq: 80000
