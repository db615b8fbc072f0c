agent: dqn
env: MountainCar-v0
steps: 200000
exploration: parameter_noise
