"""The settings of DQN and DQfD."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from kerasrl.settings.off_policy import OffPolicySettings
from kerasrl.settings.schema import Real, Whole, setting, with_default


class DQNSettings(OffPolicySettings):
    agent_name = "DQN"
    single_env_defaults: ClassVar[dict[str, Any]] = {
        "n_envs": 1,
        "train_freq": 2,
        "n_step": 4,
        "weight_decay": 0.1,
    }
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = {
        "cnn": {"hidden": (128,), "batch_size": 32, "learning_rate": 1e-3, "updates_per_call": 8},
        "lstm": {"hidden": (64,), "batch_size": 64},
        "inception_lstm": {"hidden": (64,), "batch_size": 32, "updates_per_call": 8},
        "screen": {
            "filters": (32, 64, 64),
            "hidden": (512,),
            "batch_size": 32,
            "learning_rate": 2.5e-4,
            "updates_per_call": 2,
            "n_envs": 8,
        },
        "Atari": {
            "history": 4,
            "reward_clip": 1.0,
            "n_envs": 8,
            "gamma": 0.99,
            "learning_starts": 10_000,
            "exploration_steps": 100_000,
            "eval_freq": 100_000,
            "eval_episodes": 8,
        },
        **OffPolicySettings.special_defaults,
    }

    double: bool = setting(True, "The online network picks the next action; the target values it.")
    dueling: bool = setting(True, "Q is a state's value plus each action's advantage.", fixed=True)
    noise_weighting: bool = setting(
        True, "Weigh each TD error by the inverse of its predicted variance.", fixed=True
    )
    huber_delta: Real | None = setting(
        None, "Huber's loss from this TD error on; squared if unset.", unit="reward units", gt=0
    )
    one_step_weight: Real = setting(0.0, "Weight of a 1-step loss beside the n-step one.", ge=0)
    l2_weight: Real = setting(0.0, "Weight of the squared weights in the loss.", ge=0)
    margin: Real = setting(
        1.5, "How far a demonstrated action should lead the others.", unit="reward units", ge=0
    )
    margin_weight: Real = setting(
        80.0, "Weight of the large-margin loss, times the demonstrations' share of all steps.", ge=0
    )

    exploration: Literal["epsilon_greedy", "parameter_noise", "noisy_net"] = setting(
        "epsilon_greedy",
        "How the agent explores. Under noise, epsilon defaults to 0.01.",
        fixed=True,
    )
    exploration_schedule: Literal["linear", "exponential"] = setting("linear", "How epsilon falls.")
    exploration_initial_eps: Real = setting(1.0, "First chance of a random action.", ge=0, le=1)
    exploration_final_eps: Real = setting(0.1, "Last chance of a random action.", ge=0, le=1)
    exploration_steps: Whole = setting(4_000, "Time for epsilon to fall.", unit="steps", ge=0)
    noise_eps: Real = setting(
        0.1, "Noise on weights changes the policy as much as this epsilon would.", ge=0, le=1
    )
    noisy_net_sigma: Real = setting(
        0.5, "NoisyNet's first noise, times the root of a layer's inputs.", gt=0, fixed=True
    )
    noise_hold: Whole = setting(
        1_000, "Weights' noise is redrawn this often, and for each episode.", unit="steps", ge=1
    )

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().defaults_given(values)
        if values.get("exploration") in ("parameter_noise", "noisy_net"):
            defaults |= {"exploration_initial_eps": 0.01, "exploration_final_eps": 0.01}
        return defaults


class DQfDSettings(DQNSettings):
    agent_name = "DQfD"
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "train_freq": 2}

    exploration_initial_eps: Real = with_default(DQNSettings, "exploration_initial_eps", 0.02)
    exploration_final_eps: Real = with_default(DQNSettings, "exploration_final_eps", 0.02)
    noise_weighting: bool = with_default(DQNSettings, "noise_weighting", False)
    tau: Real = with_default(DQNSettings, "tau", 0.05)
