agent: ppo
env: LunarLander-v3
steps: 400000
