agent: dqfd
env: MountainCar-v0
steps: 200000
demos: mountain_car
