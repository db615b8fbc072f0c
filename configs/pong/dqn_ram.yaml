agent: dqn
env: ALE/Pong-v5
env_kwargs: {obs_type: ram}
steps: 2000000
history: 2
learning_rate: 0.0005
train_freq: 8
exploration_final_eps: 0.02
