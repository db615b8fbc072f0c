agent: sac
env: Pendulum-v1
steps: 20000
