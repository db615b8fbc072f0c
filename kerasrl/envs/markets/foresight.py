"""A policy's answers for many bars at once, since a call costs far more than a row does."""

import numpy as np

from kerasrl.envs.markets.accounts import POSITIONS
from kerasrl.envs.markets.desk import Desk, Observations, Policy

_BARS = 256


class Foresight:
    """A discrete position has three values, so each coming bar is scored with all of them.

    An answer is used only for the very observation that it was computed from. Any other, as a
    wrapper or a history would make it, goes to the policy.
    """

    def __init__(self, policy: Policy, desk: Desk) -> None:
        self._policy, self._desk = policy, desk
        self._start, self._actions = -_BARS, np.zeros(0)

    def __call__(self, seen: Observations) -> np.ndarray:
        """`seen` is a batch of one: the market's window and then the position, by any names."""
        desk, expected = self._desk, self._desk.observe().values()
        is_plain = len(seen) == len(expected) and all(
            map(np.array_equal, seen.values(), expected, strict=True)
        )
        if not is_plain or desk.n > 1:
            return self._policy(seen)
        bar = desk.accounts.bars.item()
        if not 0 <= bar - self._start < _BARS:
            # Batches are of one size, since a compiled network compiles again for each.
            bars = np.arange(bar, bar + _BARS).clip(max=desk.last).repeat(len(POSITIONS))
            positions = np.tile(POSITIONS.astype(np.float32), _BARS)[:, None]
            batch = zip(seen, (desk.market.windows(bars)[:, :, 0], positions), strict=True)
            self._start, self._actions = bar, self._policy(dict(batch))
        held = int(desk.orders.item()) % len(POSITIONS)
        return self._actions[[(bar - self._start) * len(POSITIONS) + held]]
