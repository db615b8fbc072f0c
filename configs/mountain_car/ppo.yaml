agent: ppo
env: MountainCar-v0
steps: 300000
curiosity: true
