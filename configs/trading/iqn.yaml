agent: iqn
env: kerasrl/Trading-v0
env_kwargs: {window: 8}
steps: 480000
network: inception_lstm
filters: [8]
lstm_units: 16
hidden: [32]
n_envs: 64
batch_size: 128
train_freq: 32
exploration: parameter_noise
noise_eps: 0.5
noise_hold: 32
optimizer: {Lookahead: {inner_optimizer: nadam, slow_step_size: 0.8}}
learning_rate: 0.003
risk: wang
risk_level: 0.1
n_quantiles: 8
huber_delta: 1.0
# A position changes little but the next bars' rewards, and those are mostly noise.
gamma: 0.7
n_step: 1
learning_rate_schedule: cosine
learning_rate_steps: 480000
average_rate: 0.002
eval_freq: 80000
