"""A desk as a Gymnasium environment, alone and as a vector."""

from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kerasrl.envs.markets.desk import Desk, Observations, Policy
from kerasrl.envs.markets.statistics import statistics
from kerasrl.errors import EnvError


class _OnDesk:
    """What agents ask of an environment that holds data out; see collection/held_out.py."""

    desk_class: ClassVar[Callable[..., Desk]]
    kwargs_for_actions: ClassVar = {
        "choices": {"actions": "discrete"},
        "bounded": {"actions": "continuous"},
    }

    def _open(self, n: int, kwargs: dict[str, Any]) -> spaces.Space[Any]:
        """Returns one account's observation space."""
        if kwargs.pop("render_mode", None):
            raise EnvError("A market draws no pictures. `kerasrl backtest` writes a report.")
        self.desk = type(self).desk_class(n, kwargs)
        shapes = {name: values.shape[1:] for name, values in self.desk.observe().items()}
        return spaces.Dict({name: _box(shape) for name, shape in shapes.items()})

    def set_evaluating(self, is_evaluating: bool) -> None:
        split = self.desk.settings.split
        self.desk.use_split("validation" if is_evaluating and split == "train" else split)

    @property
    def pass_steps(self) -> int | None:
        return None if self.desk.split == "train" else self.desk.last - self.desk.first

    def hastened(self, policy: Policy) -> Policy:
        return self.desk.hastened(policy)

    def statistics(self) -> dict[str, float]:
        return statistics(self.desk.ledger) if self.desk.ledger else {}

    def settled_kwargs(self) -> dict[str, Any]:
        return self.desk.settled()

    def describe_prices(self) -> str:
        market = self.desk.market
        return (
            f"{', '.join(market.assets)}: {len(market.times):,} bars from {market.times[0]} to "
            f"{market.times[-1]}. Validation starts at {market.split_dates[0]}, and test at "
            f"{market.split_dates[1]}."
        )


def _box(shape: tuple[int, ...]) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


class MarketEnv(_OnDesk, gym.Env[Observations, Any]):
    def __init__(self, prices: Any = None, **kwargs: Any) -> None:
        self.observation_space = self._open(1, {"prices": prices, **kwargs})
        self.action_space = self.desk.action_space
        self._is_over = True

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observations, Any]:
        super().reset(seed=seed)
        self.desk.restart(np.array([0]), self.np_random)
        self._is_over = False
        return self._look()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Any]:
        if self._is_over:
            raise gym.error.ResetNeeded("The episode is over, or hasn't begun. Call reset.")
        reward, is_ruined, is_cut = (x.item() for x in self.desk.step(np.asarray(action)[None]))
        self._is_over = is_ruined or is_cut
        observation, info = self._look()
        return observation, reward, is_ruined, is_cut, info

    def _look(self) -> tuple[Observations, dict[str, Any]]:
        accounts = self.desk.accounts
        info = {"equity": accounts.equity.item(), "time": self.desk.market.times[accounts.bars[0]]}
        return {name: values[0] for name, values in self.desk.observe().items()}, info

    def get_state(self) -> dict[str, np.ndarray]:
        return self.desk.get_state()

    def set_state(self, state: dict[str, np.ndarray]) -> None:
        self.desk.set_state(state)
        self._is_over = False


class VectorMarketEnv(_OnDesk, VectorEnv[Observations, np.ndarray, np.ndarray]):
    """A finished episode starts anew with the next step. Times with a zone are given in UTC."""

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, num_envs: int = 1, **kwargs: Any) -> None:
        self.num_envs = num_envs
        self.single_observation_space = self._open(num_envs, kwargs)
        self.single_action_space = self.desk.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._times, self._everywhere = self.desk.market.times.values, np.ones(num_envs, bool)
        self._finished = np.arange(num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observations, Any]:
        super().reset(seed=seed)
        self.desk.restart(np.arange(self.num_envs), self.np_random)
        self._finished = np.arange(0)
        return self.desk.observe(), self._info()

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        desk, finished = self.desk, self._finished
        if len(finished):
            desk.accounts.bars[finished] = desk.first  # they step too, and the file may have ended
        rewards, is_ruined, is_cut = desk.step(np.asarray(actions))
        if len(finished):
            desk.restart(finished, self.np_random)
            rewards[finished] = is_ruined[finished] = is_cut[finished] = 0
        (self._finished,) = (is_ruined | is_cut).nonzero()
        return desk.observe(), rewards, is_ruined, is_cut, self._info()

    def _info(self) -> dict[str, np.ndarray]:
        accounts = self.desk.accounts
        return {
            "equity": accounts.equity.copy(),
            "_equity": self._everywhere,
            "time": self._times.take(accounts.bars),
            "_time": self._everywhere,
        }

    def get_state(self) -> dict[str, np.ndarray]:
        return self.desk.get_state() | {"finished": self._finished}

    def set_state(self, state: dict[str, np.ndarray]) -> None:
        self.desk.set_state(state)
        self._finished = np.array(state["finished"], np.int64)
