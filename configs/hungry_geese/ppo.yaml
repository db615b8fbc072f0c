agent: ppo
env: kerasrl/HungryGeese-v0
steps: 1000000
n_envs: 128
rollout_steps: 32
batch_size: 512
n_epochs: 3
