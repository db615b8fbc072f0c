agent: ppo
env: kerasrl/Portfolio-v0
env_kwargs: {window: 8}
steps: 600000
network: portfolio_cnn
filters: [8, 16]
hidden: [32]
n_envs: 64
rollout_steps: 64
n_epochs: 4
learning_rate: 0.003
# An allocation changes little but the next bars' rewards, and those are mostly noise.
gamma: 0.7
gae_lambda: 0.5
eval_freq: 100000
