"""The Lookahead optimiser (Zhang et al., 2019)."""

from typing import Any

import keras
from keras import ops


class Lookahead(keras.optimizers.Optimizer):
    """Wraps any Keras optimiser, given by name or as an object, and works in `model.compile` too.

    Every `sync_period` steps the slow weights move `slow_step_size` of the way to the fast ones,
    which restart there.
    """

    def __init__(
        self,
        inner_optimizer: Any = "adam",
        sync_period: int = 6,
        slow_step_size: float = 0.5,
        name: str = "lookahead",
    ) -> None:
        if sync_period < 1 or not 0 < slow_step_size <= 1:
            raise ValueError(
                "Lookahead needs a sync_period of at least 1 and a slow_step_size in (0, 1], "
                f"not {sync_period} and {slow_step_size}."
            )
        super().__init__(learning_rate=0.0, name=name)
        self.inner_optimizer = keras.optimizers.get(inner_optimizer)
        self.sync_period, self.slow_step_size = sync_period, slow_step_size

    def build(self, variables: list[keras.Variable]) -> None:
        self.inner_optimizer.build(variables)
        self.slow_weights = self.add_optimizer_variables(variables, "slow")
        for slow, fast in zip(self.slow_weights, variables, strict=True):
            slow.assign(fast)
        super().build(variables)

    def apply(self, grads: list[Any], trainable_variables: Any = None) -> None:
        variables = list(trainable_variables or self._trainable_variables)
        if not self.built:
            self.build(variables)
        self.inner_optimizer.apply(grads, variables)
        self.iterations.assign_add(1)
        is_due = ops.equal(ops.mod(self.iterations, self.sync_period), 0)
        for fast in variables:
            slow = self.slow_weights[self._get_variable_index(fast)]
            slow.assign(ops.where(is_due, slow + self.slow_step_size * (fast - slow), slow))
            fast.assign(ops.where(is_due, slow, fast))

    @property
    def variables(self) -> list[keras.Variable]:
        return [*self._variables, *self.inner_optimizer.variables]

    @property
    def learning_rate(self) -> Any:
        return self.inner_optimizer.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        self.inner_optimizer.learning_rate = rate

    def get_config(self) -> dict[str, Any]:
        return {
            "inner_optimizer": keras.optimizers.serialize(self.inner_optimizer),
            "sync_period": self.sync_period,
            "slow_step_size": self.slow_step_size,
            "name": self.name,
        }
