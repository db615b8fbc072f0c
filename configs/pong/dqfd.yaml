agent: dqfd
env: ALE/Pong-v5
steps: 600000
demos: pong
filters: [16, 32]
hidden: [256]
learning_rate: 0.0005
train_freq: 8
learning_starts: 1000
eval_freq: 50000
