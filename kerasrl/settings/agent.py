"""The settings of every agent, and those of every off-policy agent."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import pydantic

from kerasrl.settings.schema import Real, Settings, Whole, setting

Wrapper = str | dict[str, dict[str, Any] | None]
Width = Annotated[Whole, pydantic.Field(ge=1, le=16_384)]
_FLAG = pydantic.TypeAdapter(bool)


class AgentSettings(Settings):
    # Steps are dear in an environment that exists once, so these defaults learn more from each.
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1}

    env_kwargs: dict[str, Any] = setting({}, "Arguments for making the environment.")
    wrappers: list[Wrapper] = setting(
        [],
        "Wrappers, innermost first: Gymnasium's `Name`, `module:Name`, or `{Name: {key: value}}`.",
    )
    seed: Whole | None = setting(
        None, "Decides the whole run. Drawn at random, and recorded, if unset.", ge=0, fixed=True
    )
    n_envs: Whole = setting(16, "Copies of the environment, stepped together.", ge=1, le=65_536)
    single_env: bool = setting(False, "The environment exists once, and is never copied or closed.")

    hidden: tuple[Width, ...] = setting((128, 128), "Widths of the hidden layers.", fixed=True)
    layer_norm: bool = setting(True, "Normalise each hidden layer.", fixed=True)
    learning_rate: Real = setting(2e-3, "Adam's step size.", gt=0)
    weight_decay: Real = setting(0.0, "Decoupled weight decay, as in AdamW.", ge=0)
    max_grad_norm: Real = setting(10.0, "Longer gradients are shortened to this norm.", gt=0)
    gamma: Real = setting(0.995, "Discount on each later step's reward.", ge=0, le=1)
    batch_size: Whole = setting(128, "Transitions in an update.", ge=1, le=65_536)

    log_interval: Whole = setting(1_000, "Time between rows of metrics.", unit="steps", ge=1)
    eval_freq: Whole = setting(
        10_000, "Time between periodic evaluations; 0 for none.", unit="steps", ge=0
    )
    eval_episodes: Whole = setting(10, "Episodes in a periodic evaluation.", ge=1)
    eval_max_steps: Whole = setting(
        30_000, "Evaluation cuts an episode with no time limit here.", unit="steps", ge=1
    )
    stop_at: Real | None = setting(None, "Stop when a periodic evaluation reaches this return.")
    checkpoint_seconds: Real | None = setting(
        None,
        "Time between checkpoints. If unset 30, stretched to keep saving under 5% of the run.",
        unit="seconds",
        ge=0,
    )

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        try:
            is_single = _FLAG.validate_python(values.get("single_env", False))
        except pydantic.ValidationError:
            is_single = False  # reported with the other settings
        return dict(cls.single_env_defaults) if is_single else {}

    @pydantic.field_validator("env_kwargs")
    @classmethod
    def _plain_numbers(cls, kwargs: dict[str, Any]) -> dict[str, Any]:
        """NumPy's numbers become Python's, which a config can hold."""
        return {k: v.item() if getattr(v, "shape", None) == () else v for k, v in kwargs.items()}

    @pydantic.field_validator("hidden", mode="before")
    @classmethod
    def _widths(cls, value: Any) -> Any:
        """Takes 64, and the text "64,64" or "(64, 64)" as typed on a command line."""
        if isinstance(value, str):
            return value.strip("()[] ").replace(",", " ").split()
        return [value] if isinstance(value, int) else value

    @pydantic.model_validator(mode="after")
    def _stopping_needs_evaluation(self) -> Self:
        if self.stop_at is not None and not self.eval_freq:
            raise ValueError("stop_at needs periodic evaluation, but eval_freq is 0.")
        return self


class OffPolicySettings(AgentSettings):
    buffer_size: Whole = setting(1_000_000, "Capacity of replay.", unit="steps", ge=2)
    learning_starts: Whole = setting(
        1_000, "Steps in replay before the first update from it.", unit="steps", ge=0
    )
    train_freq: Whole = setting(
        4, "`gradient_steps` updates fall due this often.", unit="steps", ge=1
    )
    gradient_steps: Whole = setting(1, "Updates for each `train_freq` steps.", ge=1)
    updates_per_call: Whole = setting(
        32, "Due updates wait until this many can run in one compiled call.", ge=1, le=4_096
    )
    n_step: Whole = setting(6, "Rewards summed before bootstrapping.", unit="steps", ge=1, le=1_000)

    target_network: bool = setting(True, "Bootstrap from a delayed copy of the network.")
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
    average_rate: Real = setting(
        0.005, "The trained agent is a moving average of the weights; 1 for none.", gt=0, le=1
    )

    prioritized: bool = setting(True, "Replay surprising transitions more often.", fixed=True)
    priority_alpha: Real = setting(0.4, "Exponent from TD error to priority.", ge=0, le=1)
    priority_beta: Real = setting(1.0, "First exponent of the importance weights.", ge=0, le=1)
    priority_beta_steps: Whole = setting(
        100_000, "Time for that exponent to rise to 1.", unit="steps", ge=0
    )
    priority_eps: Real = setting(0.1, "Added to each TD error's size.", unit="reward units", gt=0)

    demos: str | None = setting(
        None, "Demonstrations: a shipped name, a file or a folder.", fixed=True
    )
    pretrain_updates: Whole = setting(
        8_000, "Updates on demonstrations alone, before any step.", ge=0, fixed=True
    )
    pretrain_jitter: Real = setting(
        0.04, "Noise on observations in pre-training.", unit="standard deviations", ge=0
    )
    demo_fraction: Real = setting(0.5, "Largest share of a batch from demonstrations.", ge=0, le=1)
    demo_bonus: Whole = setting(
        2_000, "Demonstrations are sampled as if they were this much longer.", unit="steps", ge=0
    )
    demo_priority_eps: Real = setting(
        1.0, "`priority_eps` for demonstrations.", unit="reward units", gt=0
    )

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().defaults_given(values)
        if "target_update_interval" in values:
            defaults["tau"] = 1.0
        elif values.get("tau") == 1:
            defaults["target_update_interval"] = 1_000
        return defaults

    @pydantic.field_validator("demos", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @pydantic.model_validator(mode="after")
    def _room_for_each_copy(self) -> Self:
        if self.buffer_size < 4 * self.n_envs:
            raise ValueError(
                f"buffer_size={self.buffer_size} is too small for n_envs={self.n_envs}: "
                f"it must be at least {4 * self.n_envs}."
            )
        return self
