"""Keras's optimisers and schedules as plain settings: a name, or {Name: {argument: value}}."""

from typing import Any

from kerasrl.errors import SettingsError


def is_named(value: Any) -> bool:
    if isinstance(value, dict) and len(value) == 1:
        ((value, arguments),) = value.items()
        return isinstance(value, str) and isinstance(arguments, dict | None)
    return isinstance(value, str)


def name_and_arguments(value: Any) -> tuple[str, dict[str, Any]]:
    """An optimiser's learning rate is left out, since it is a setting of its own."""
    if isinstance(value, str):
        return value, {}
    if is_named(value):
        ((name, arguments),) = value.items()
        return name, dict(arguments or {})
    if not hasattr(value, "get_config"):
        raise SettingsError(f"{value!r} isn't an optimiser: a name, or {{Name: {{key: value}}}}.")
    try:
        config = value.get_config()
    except NotImplementedError:
        raise SettingsError(f"{type(value).__name__} needs get_config, to be saved.") from None
    arguments = {k: v for k, v in config.items() if k not in ("learning_rate", "name")}
    if hasattr(value, "inner_optimizer"):
        arguments["inner_optimizer"] = plain(value.inner_optimizer)
    return type(value).__name__, arguments


def plain(value: Any) -> Any:
    return dict([name_and_arguments(value)]) if hasattr(value, "get_config") else value


def learning_rate_of(optimizer: Any) -> Any:
    """The number or the schedule that an optimiser was made with."""
    rate = getattr(optimizer, "inner_optimizer", optimizer)._learning_rate
    if callable(rate) and not hasattr(rate, "get_config"):
        raise SettingsError("The optimiser's learning rate must be a number or a Keras schedule.")
    return float(f"{float(rate):.7g}") if hasattr(rate, "numpy") else rate  # it is float32
