"""A shipped config under the peers' names, as nearly as they take it.

They have no priorities, double or dueling DQN, normalisation or averaged weights.
"""

from typing import Any

from benchmarks.workloads import STEP_BUDGET
from kerasrl.settings.config import Config, read_config

_SAME = {
    "PPO": ("n_epochs", "gae_lambda", "clip_range", "ent_coef", "vf_coef", "max_grad_norm"),
    "DQN": ("learning_starts", "exploration_final_eps"),
    "SAC": ("learning_starts",),
}


def for_peers(config: str) -> dict[str, Any]:
    s: Any = Config.parse(read_config(config)).settings
    names = ("n_envs", "learning_rate", "gamma", "batch_size", *_SAME[s.agent_name])
    settings = {name: getattr(s, name) for name in names}
    settings["policy_kwargs"] = {"net_arch": list(s.hidden)}
    if s.agent_name == "PPO":
        return settings | {"n_steps": s.rollout_steps}
    # A peer counts a step of all its environments as one.
    updates = max(1, s.n_envs * s.gradient_steps // s.train_freq)
    settings |= {"n_steps": s.n_step, "train_freq": 1, "gradient_steps": updates, "tau": s.tau}
    if s.agent_name == "SAC":
        settings["policy_kwargs"]["n_critics"] = s.n_critics
        return settings
    return settings | {
        "exploration_fraction": s.exploration_steps / STEP_BUDGET,
        "target_update_interval": 1,
        "tau": 1 - (1 - s.tau) ** updates,  # theirs moves once a step, and ours once an update
    }
