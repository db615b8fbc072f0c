agent: sac
env: LunarLanderContinuous-v3
steps: 100000
