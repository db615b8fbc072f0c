agent: sac
env: MountainCarContinuous-v0
steps: 20000
demos: mountain_car_continuous
hidden: [64, 64]
