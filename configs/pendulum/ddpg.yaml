agent: ddpg
env: Pendulum-v1
steps: 20000
