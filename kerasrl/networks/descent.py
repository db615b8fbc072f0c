"""Any Keras optimiser, and the learning rate's schedule, on flat weights."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasrl.errors import SettingsError, did_you_mean
from kerasrl.maths.lookahead import Lookahead
from kerasrl.maths.schedules import SCHEDULES
from kerasrl.networks.flat import FlatLayout
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.keras_objects import is_named, name_and_arguments

# These treat every weight alike, so one pass over the flat vector does. Others see each layer.
_ELEMENTWISE = tuple(
    getattr(keras.optimizers, name)
    for name in ("Adam", "AdamW", "Nadam", "Adamax", "RMSprop", "SGD", "Adagrad", "Lion")
)


class Descent:
    def __init__(self, weights: keras.Variable, flat: FlatLayout, settings: AgentSettings) -> None:
        self._weights, self._flat, self._settings = weights, flat, settings
        self._schedule = None
        if not isinstance(settings.learning_rate, float):
            self._schedule = _made(
                settings.learning_rate, "learning_rate", keras.optimizers.schedules
            )
        decay = {"weight_decay": settings.weight_decay} if settings.weight_decay else {}
        self.rate = self._rate_at(0, 0)
        self._optimizer = _optimizer(settings.optimizer, learning_rate=self.rate, **decay)
        inner = getattr(self._optimizer, "inner_optimizer", self._optimizer)
        self._variables = [weights]
        if type(inner) not in _ELEMENTWISE or inner.clipnorm:
            self._variables = [keras.Variable(v.numpy(), name=v.name) for v in flat.variables]
        self._optimizer.build(self._variables)

    @property
    def count(self) -> tf.Tensor:
        """Steps so far."""
        return self._optimizer._iterations.value

    def step(self, gradient: tf.Tensor) -> None:
        """Runs inside the compiled update."""
        gradient = tf.clip_by_norm(gradient, self._settings.max_grad_norm)
        if self._variables[0] is self._weights:
            self._optimizer.apply([gradient], self._variables)
            return
        values = self._flat.split(self._weights)
        for variable, value in zip(self._variables, values.values(), strict=True):
            variable.assign(value)
        self._optimizer.apply(list(self._flat.split(gradient).values()), self._variables)
        self._weights.assign(self._flat.join(dict(zip(values, self._variables, strict=True))))

    def follow_schedule(self, steps: int, updates: int, share: float = 1.0) -> None:
        if (rate := share * self._rate_at(steps, updates)) != self.rate:
            self._optimizer.learning_rate = self.rate = rate

    def _rate_at(self, steps: int, updates: int) -> float:
        s = self._settings
        if self._schedule is not None:
            return float(self._schedule(updates))
        if s.learning_rate_schedule == "constant":
            return s.learning_rate
        schedule = SCHEDULES[s.learning_rate_schedule]
        return schedule(s.learning_rate, s.final_learning_rate, s.learning_rate_steps, steps)

    def rescale(self, factors: np.ndarray) -> None:
        """Follows the weights into new units."""
        if isinstance(self._optimizer, Lookahead):
            slow = FlatLayout(self._optimizer.slow_weights)
            slow.write(slow.read() * factors)

    def start_again(self, first_state: list[np.ndarray]) -> None:
        """As new, from the weights as they now are."""
        self.set_state(first_state)
        if isinstance(self._optimizer, Lookahead):
            FlatLayout(self._optimizer.slow_weights).write(self._weights.numpy())

    def get_state(self) -> list[np.ndarray]:
        return [np.asarray(variable.numpy()) for variable in self._optimizer.variables]

    def set_state(self, state: list[np.ndarray]) -> None:
        for variable, value in zip(self._optimizer.variables, state, strict=True):
            variable.assign(value)
        self._optimizer.learning_rate = self.rate  # the settings decide it, and may be overridden


def _optimizer(given: Any, **overrides: Any) -> keras.optimizers.Optimizer:
    name, arguments = name_and_arguments(given)
    if "learning_rate" in arguments:
        raise SettingsError("Give learning_rate as a setting of its own, not inside optimizer.")
    if name.lower() in ("lossscaleoptimizer", "multioptimizer"):
        raise SettingsError(f"optimizer: {name} only wraps others. Pass the one that it wraps.")
    if name.lower() == "lookahead":
        inner = getattr(given, "inner_optimizer", arguments.get("inner_optimizer", "adam"))
        overrides = {"inner_optimizer": _optimizer(inner, **overrides)}
    return _made(given, "optimizer", keras.optimizers, name=name.lower(), **overrides)


def _made(given: Any, setting: str, module: Any, /, **overrides: Any) -> Any:
    """A new object like `given`. A name is one of Keras's, or of its custom objects."""
    name, arguments = name_and_arguments(given)
    kind: Any = type(given)
    if is_named(given):
        stock = {k: v for k, v in vars(module).items() if isinstance(v, type)}
        if module is keras.optimizers:
            stock["Lookahead"] = Lookahead
        lower = {key.lower(): value for key, value in stock.items()}
        kind = keras.saving.get_registered_object(name) or lower.get(name.lower())
        if kind is None:
            raise SettingsError(
                f"{setting}: Keras has no {name!r}.{did_you_mean(name, stock)} Pass one of your "
                "own as an object, or when loading in custom_objects=."
            )
    try:
        return kind(**(arguments | overrides))
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{setting}: {name} can't be made: {error}") from None
