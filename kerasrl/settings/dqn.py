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
        "numbered states": {"n_step": 1},
        **OffPolicySettings.special_defaults,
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
    }

    tau: Real = setting(
        0.025,
        "How far the target network moves each time; 1, a hard copy, if only the interval is set.",
        gt=0,
        le=1,
    )
    target_update_interval: Whole = setting(
        1,
        "Time between the target's moves, one update at the least; 1,000 if only tau=1 is set.",
        unit="steps",
        ge=1,
    )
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
    def defaults_given(cls, values: Mapping[str, Any], suited: Mapping[str, Any]) -> dict[str, Any]:
        is_noisy = values.get("exploration") in ("parameter_noise", "noisy_net")
        if is_noisy or values.get("demos") is not None:  # few random moves bias n-step returns
            suited = {name: value for name, value in suited.items() if name != "n_step"}
        defaults = super().defaults_given(values, suited)
        if "target_update_interval" in values:
            defaults["tau"] = 1.0
        elif values.get("tau") == 1:
            defaults["target_update_interval"] = 1_000
        if is_noisy:
            defaults |= {"exploration_initial_eps": 0.01, "exploration_final_eps": 0.01}
        return defaults


class DQfDSettings(DQNSettings):
    agent_name = "DQfD"
    needs_demos = True
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "train_freq": 2}

    exploration_initial_eps: Real = with_default(DQNSettings, "exploration_initial_eps", 0.02)
    exploration_final_eps: Real = with_default(DQNSettings, "exploration_final_eps", 0.02)
    noise_weighting: bool = with_default(DQNSettings, "noise_weighting", False)
    tau: Real = with_default(DQNSettings, "tau", 0.05)
