"""The settings of DQN and DQfD."""

from typing import Any, ClassVar, Literal

from kerasrl.settings.agent import OffPolicySettings
from kerasrl.settings.schema import Real, Whole, setting, with_default


class DQNSettings(OffPolicySettings):
    agent_name = "DQN"
    single_env_defaults: ClassVar[dict[str, Any]] = {
        "n_envs": 1,
        "train_freq": 2,
        "n_step": 4,
        "weight_decay": 0.1,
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

    exploration: Literal["epsilon_greedy"] = setting("epsilon_greedy", "How the agent explores.")
    exploration_schedule: Literal["linear", "exponential"] = setting("linear", "How epsilon falls.")
    exploration_initial_eps: Real = setting(1.0, "First chance of a random action.", ge=0, le=1)
    exploration_final_eps: Real = setting(0.1, "Last chance of a random action.", ge=0, le=1)
    exploration_steps: Whole = setting(4_000, "Time for epsilon to fall.", unit="steps", ge=0)


class DQfDSettings(DQNSettings):
    agent_name = "DQfD"
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1, "train_freq": 2}

    exploration_initial_eps: Real = with_default(DQNSettings, "exploration_initial_eps", 0.02)
    exploration_final_eps: Real = with_default(DQNSettings, "exploration_final_eps", 0.02)
    noise_weighting: bool = with_default(DQNSettings, "noise_weighting", False)
    tau: Real = with_default(DQNSettings, "tau", 0.05)
