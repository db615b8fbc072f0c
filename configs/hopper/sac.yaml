agent: sac
env: Hopper-v5
steps: 500000
