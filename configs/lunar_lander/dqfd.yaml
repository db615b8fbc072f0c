agent: dqfd
env: LunarLander-v3
steps: 50000
demos: lunar_lander
