"""kerasrl beside Stable-Baselines3 and SBX; docs/performance.md has the method."""
