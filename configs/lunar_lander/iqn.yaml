agent: iqn
env: LunarLander-v3
steps: 200000
