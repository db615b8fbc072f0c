agent: td3
env: Pendulum-v1
steps: 20000
