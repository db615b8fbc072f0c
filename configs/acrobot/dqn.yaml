agent: dqn
env: Acrobot-v1
steps: 100000
