agent: dqn
env: LunarLander-v3
steps: 100000
hidden: [64, 64]
batch_size: 64
learning_rate: 0.003
prioritized: false
