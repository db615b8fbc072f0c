"""How a setting is declared, checked and explained."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

import pydantic
from pydantic.fields import FieldInfo

from kerasrl.errors import SettingsError, did_you_mean

# Other libraries' names, and what to use here.
_EQUIVALENTS = {
    "n_steps": "n_step",
    "policy_kwargs": "hidden=(64, 64)",
    "net_arch": "hidden=(64, 64)",
    "policy": "network",
    "window_length": "history",
    "n_stack": "history",
    "frame_stack": "history",
    "activation_fn": "activation",
    "qf_learning_rate": "critic_learning_rate",
    "optimizer_class": "optimizer",
    "exploration_fraction": "exploration_steps, a number of steps",
    "steps": "fit(steps), or --steps",
    "total_timesteps": "fit(steps), or steps in a config",
    "n_timesteps": "fit(steps), or steps in a config",
    "nb_steps_warmup": "learning_starts",
    "target_model_update": "tau and target_update_interval",
    "enable_double_dqn": "double",
    "enable_dueling_network": "dueling",
    "prioritized_replay": "prioritized",
    "train_interval": "train_freq",
    "num_envs": "n_envs",
    "lr": "learning_rate",
    "discount": "gamma",
    "tensorboard_log": "fit(out=...)",
    "verbose": "fit(verbose=...)",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def _number(value: Any) -> Any:
    """YAML reads 1e5 as text, and Python would take True for 1."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and not value.strip().isdigit():
        try:
            return float(value)
        except ValueError:
            raise ValueError("should be a number, written like 0.001, 1e-3 or 50000") from None
    if getattr(value, "shape", ()) != ():
        raise ValueError("should be one number")
    return value.item() if hasattr(value, "item") else value


Whole = Annotated[int, pydantic.BeforeValidator(_number)]
Real = Annotated[float, pydantic.BeforeValidator(_number)]


def setting(default: Any, help: str, *, unit: str = "", fixed: bool = False, **bounds: Any) -> Any:
    """Declares a setting. A `fixed` one can't be overridden when a checkpoint is loaded."""
    extra: dict[str, Any] = {"unit": unit, "fixed": fixed}
    return pydantic.Field(default, description=help, json_schema_extra=extra, **bounds)


def with_default(parent: type[Settings], name: str, default: Any) -> Any:
    """Declares a parent's setting again with nothing changed but its default."""
    field = parent.model_fields[name]
    return setting(default, field.description or "", **_extra(field), **_bounds(field))


def _extra(field: FieldInfo) -> dict[str, Any]:
    assert isinstance(field.json_schema_extra, dict)
    return field.json_schema_extra


def _bounds(field: FieldInfo) -> dict[str, Any]:
    return {b: getattr(rule, b) for rule in field.metadata for b in _BOUNDS if hasattr(rule, b)}


class Settings(pydantic.BaseModel):
    """A group of settings. Keywords, YAML, `--set`, checkpoints and the docs all come from one."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )
    agent_name: ClassVar[str]

    @classmethod
    def defaults_given(cls, values: Mapping[str, Any], suited: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that depend on the environment and on what else was set."""
        return dict(suited)

    @classmethod
    def parse(cls, values: Mapping[str, Any], suited: Mapping[str, Any] = {}) -> Self:
        """`suited` has defaults that suit the environment."""
        for name in values:
            if name not in cls.model_fields:
                raise SettingsError(cls._unknown(str(name)))
        try:
            return cls.model_validate({**cls.defaults_given(values, suited), **values})
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if not problem["loc"]:
                raise SettingsError(reason) from None
            name = str(problem["loc"][0])
            reason = reason[0].lower() + reason[1:] + ("" if reason.endswith("?") else ".")
            raise SettingsError(
                f"{name}={values.get(name)!r} can't be used: it {reason}\n{name}: {cls.help(name)}"
            ) from None

    @classmethod
    def _unknown(cls, name: str) -> str:
        problem = f"{cls.agent_name} has no setting {name!r}."
        if name == "n_steps" and "rollout_steps" in cls.model_fields:
            return f"{problem} Use rollout_steps."
        if name in _EQUIVALENTS:
            return f"{problem} Use {_EQUIVALENTS[name]}."
        advice = f" `kerasrl config --agent {cls.agent_name.lower()}` lists them all."
        return problem + (did_you_mean(name, cls.model_fields) or advice)

    @classmethod
    def help(cls, name: str) -> str:
        """The setting's line of help, with its unit and range."""
        field = cls.model_fields[name]
        limits = [f"{_BOUNDS[bound]} {value:,}" for bound, value in _bounds(field).items()]
        if get_origin(field.annotation) is Literal:
            limits = [" or ".join(map(str, get_args(field.annotation)))]
        notes = ", ".join(filter(None, [_extra(field)["unit"], *limits]))
        return f"{field.description} ({notes})" if notes else str(field.description)

    @classmethod
    def is_fixed(cls, name: str) -> bool:
        return _extra(cls.model_fields[name])["fixed"]
