agent: dqn
env: ALE/Pong-v5
steps: 1500000
history: 3
filters: [16, 32]
hidden: [256]
double: false
learning_rate: 0.0005
train_freq: 8
exploration_final_eps: 0.02
