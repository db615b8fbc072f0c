agent: dqfd
env: ALE/Pong-v5
steps: 500000
demos: pong
history: 3
filters: [16, 32]
hidden: [256]
double: false
learning_rate: 0.0006
learning_rate_schedule: cosine
learning_rate_steps: 600000
final_learning_rate: 0.0001
train_freq: 8
learning_starts: 1000
pretrain_updates: 2000
margin_weight: 8
demo_fraction: 0.25
