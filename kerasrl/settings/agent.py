"""The settings of every agent."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic

from kerasrl.errors import did_you_mean
from kerasrl.settings import keras_objects
from kerasrl.settings.schema import Real, Settings, Whole, setting

Wrapper = str | dict[str, dict[str, Any] | None]
Width = Annotated[Whole, pydantic.Field(ge=1, le=16_384)]
NETWORKS = ("dense", "cnn", "lstm", "inception_lstm", "portfolio_cnn")
_FLAG = pydantic.TypeAdapter(bool)


class AgentSettings(Settings):
    # "choices" for discrete actions, and "bounded" or "unbounded" for a Box.
    action_kinds: ClassVar[tuple[str, ...]] = ("choices",)
    needs_demos: ClassVar[bool] = False
    # Steps are dear in an environment that exists once, so these defaults learn more from each.
    single_env_defaults: ClassVar[dict[str, Any]] = {"n_envs": 1}
    demos_defaults: ClassVar[dict[str, Any]] = {}
    # Defaults that follow from the network and the observations; later ones win.
    special_defaults: ClassVar[dict[str, dict[str, Any]]] = {"own network": {"hidden": ()}}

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
    vectorize: Literal["none", "process", "ray"] = setting(
        "none", "Step each copy in a local process or a Ray actor, for a slow simulator."
    )

    network: Any = setting(
        "auto",
        "`dense`, `cnn`, `lstm`, `inception_lstm`, `portfolio_cnn`, or your own: a Keras model, a "
        "function that makes one, or `module:function`. `auto` is `cnn` for pictures and "
        "otherwise `dense`.",
        fixed=True,
    )
    history: Whole = setting(
        1, "Observations that the network sees at once.", unit="steps", ge=1, le=1_000, fixed=True
    )
    filters: tuple[Width, ...] = setting(
        (32, 32), "Filters of each convolution, or of each inception branch.", fixed=True
    )
    lstm_units: Width = setting(32, "Width of the LSTM.", fixed=True)
    hidden: tuple[Width, ...] = setting((128, 128), "Widths of the dense layers.", fixed=True)
    layer_norm: bool = setting(True, "Normalise each hidden layer.", fixed=True)
    activation: Literal["relu", "tanh"] = setting("relu", "Follows each hidden layer.", fixed=True)
    optimizer: Any = setting(
        "adam",
        "A Keras optimiser or `lookahead`: a name, `{Name: {key: value}}` or an object.",
        fixed=True,
    )
    learning_rate: Real = setting(2e-3, "The step size, or a Keras schedule of updates.", gt=0)
    learning_rate_schedule: Literal["constant", "linear", "exponential", "cosine"] = setting(
        "constant", "How the learning rate moves to `final_learning_rate`."
    )
    final_learning_rate: Real = setting(1e-5, "Where that schedule ends.", ge=0)
    learning_rate_steps: Whole = setting(100_000, "Length of that schedule.", unit="steps", ge=0)
    weight_decay: Real = setting(0.0, "Decoupled weight decay, as in AdamW.", ge=0)
    max_grad_norm: Real = setting(10.0, "Longer gradients are shortened to this norm.", gt=0)
    batch_size: Whole = setting(128, "Transitions in an update.", ge=1, le=65_536)
    average_rate: Real = setting(
        0.005, "The trained agent is a moving average of the weights; 1 for none.", gt=0, le=1
    )

    demos: str | None = setting(
        None, "Demonstrations: a shipped name, a file or a folder.", fixed=True
    )
    pretrain_updates: Whole = setting(
        8_000, "Most updates on demonstrations alone, before any step.", ge=0, fixed=True
    )
    pretrain_jitter: Real = setting(
        0.04, "Noise on observations in pre-training.", unit="standard deviations", ge=0
    )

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
    def defaults_given(cls, values: Mapping[str, Any], suited: Mapping[str, Any]) -> dict[str, Any]:
        try:
            is_single = _FLAG.validate_python(values.get("single_env", False))
        except pydantic.ValidationError:
            is_single = False  # reported with the other settings
        defaults = {**cls.single_env_defaults, **suited, "n_envs": 1} if is_single else dict(suited)
        if values.get("demos") is not None:
            defaults |= cls.demos_defaults
        optimizer = values.get("optimizer", "")
        if not isinstance(optimizer, str):
            defaults.pop("weight_decay", None)  # the optimiser has its own
        if hasattr(optimizer, "_learning_rate"):
            defaults["learning_rate"] = keras_objects.learning_rate_of(optimizer)
        return defaults

    @pydantic.field_validator("demos", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @pydantic.field_validator("network")
    @classmethod
    def _a_network(cls, value: Any) -> Any:
        if callable(value) or (isinstance(value, str) and ":" in value):
            return value
        if (name := str(value).lower()) not in ("auto", *NETWORKS):
            raise ValueError(f"isn't a network.{did_you_mean(name, NETWORKS)}".rstrip("."))
        return name

    @pydantic.field_validator("optimizer")
    @classmethod
    def _an_optimizer(cls, value: Any) -> Any:
        if not (keras_objects.is_named(value) or hasattr(value, "iterations")) or isinstance(
            value, type
        ):
            raise ValueError("isn't an optimiser's name or object, such as Nadam()")
        return value

    @pydantic.field_validator("learning_rate", mode="wrap")
    @classmethod
    def _or_a_schedule(cls, value: Any, as_number: Any) -> Any:
        is_schedule = isinstance(value, dict) and keras_objects.is_named(value)
        return value if is_schedule or hasattr(value, "get_config") else as_number(value)

    @pydantic.field_serializer("optimizer", "learning_rate")
    def _plain(self, value: Any) -> Any:
        return keras_objects.plain(value)

    @pydantic.field_validator("env_kwargs")
    @classmethod
    def _plain_numbers(cls, kwargs: dict[str, Any]) -> dict[str, Any]:
        """NumPy's numbers become Python's, which a config can hold."""
        return {k: v.item() if getattr(v, "shape", None) == () else v for k, v in kwargs.items()}

    @pydantic.field_validator("hidden", "filters", mode="before")
    @classmethod
    def _widths(cls, value: Any) -> Any:
        """Takes 64, and the text "64,64" or "(64, 64)" as typed on a command line."""
        if isinstance(value, str):
            return value.strip("()[] ").replace(",", " ").split()
        return [value] if isinstance(value, int) else value

    @pydantic.model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if not self.filters:
            raise ValueError("filters needs at least one width.")
        if self.learning_rate_schedule != "constant" and not isinstance(self.learning_rate, float):
            raise ValueError("learning_rate is a schedule already: leave learning_rate_schedule.")
        if self.stop_at is not None and not self.eval_freq:
            raise ValueError("stop_at needs periodic evaluation, but eval_freq is 0.")
        return self
