agent: dqn
env: Taxi-v4
steps: 200000
hidden: [64, 64]
