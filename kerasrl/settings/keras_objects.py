"""Keras's optimisers and schedules as plain settings: a name, or {Name: {argument: value}}."""

from typing import Any


def is_named(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and len(value) == 1)


def name_and_arguments(value: Any) -> tuple[str, dict[str, Any]]:
    """An optimiser's learning rate is left out, since it is a setting of its own."""
    if isinstance(value, str):
        return value, {}
    if isinstance(value, dict):
        ((name, arguments),) = value.items()
        return name, dict(arguments or {})
    arguments = {k: v for k, v in value.get_config().items() if k not in ("learning_rate", "name")}
    if hasattr(value, "inner_optimizer"):
        arguments["inner_optimizer"] = plain(value.inner_optimizer)
    return type(value).__name__, arguments


def plain(value: Any) -> Any:
    return dict([name_and_arguments(value)]) if hasattr(value, "get_config") else value


def learning_rate_of(optimizer: Any) -> Any:
    """The number or the schedule that an optimiser was made with."""
    rate = getattr(optimizer, "inner_optimizer", optimizer)._learning_rate
    return float(f"{float(rate):.7g}") if hasattr(rate, "numpy") else rate  # it is float32
