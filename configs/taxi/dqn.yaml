agent: dqn
env: Taxi-v4
steps: 200000
