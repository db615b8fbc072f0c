"""One environment, with what it takes to put it back in the middle of an episode."""

import sys
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from kerasrl.checkpoint.tree import is_storable
from kerasrl.collection.stepper import OLD_GYM
from kerasrl.errors import EnvError

MAX_REPLAYED_ACTIONS = 100_000
_TRANSPARENT_WRAPPERS: tuple[Any, ...] = (TimeLimit, OrderEnforcing, PassiveEnvChecker)


def has_own_state(env: object) -> bool:
    return all(callable(getattr(env, name, None)) for name in ("get_state", "set_state"))


class TrackedEnv:
    """`observation` and `mask` are the latest. `may_replay` keeps the episode's actions."""

    def __init__(self, env: gym.Env[Any, Any], name: str, may_replay: bool) -> None:
        self.env, self._name = env, name
        self._action_limit = MAX_REPLAYED_ACTIONS if may_replay else 0
        self._actions: list[Any] | None = []
        self._ask_mask = None
        if env.has_wrapper_attr("action_masks"):
            self._ask_mask = env.get_wrapper_attr("action_masks")
        # The environment's own state will do only if no wrapper around it has state of its own.
        self._core = cast(Any, env)
        while type(self._core) in _TRANSPARENT_WRAPPERS:
            self._core = self._core.env
        self._usual_limits = [(x, x._max_episode_steps) for x in _time_limits_in(env)]
        inside = list(_time_limits_in(self._core))
        self._time_limits = [x for x in _time_limits_in(env) if x not in inside]

    def lift_time_limits(self, are_lifted: bool) -> None:
        for limit, steps in self._usual_limits:
            limit._max_episode_steps = sys.maxsize if are_lifted else steps

    def reset(self, seed: int | None = None) -> None:
        if seed is None:
            self._generator = self._generator_state()
        else:
            self._seed, self._generator = seed, None
        try:
            result = self.env.reset(seed=seed)
        except TypeError as error:
            if "unexpected keyword argument" not in str(error):
                raise
            raise EnvError(f"{self._name} can't be reset: {error}. {OLD_GYM}") from None
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise EnvError(f"{self._name}'s reset didn't return (observation, info). {OLD_GYM}")
        self._actions = []
        self._see(*result)

    def step(self, action: Any) -> tuple[Any, bool, bool]:
        """Returns the reward, whether the episode terminated, and whether it is over."""
        result = self.env.step(action)
        if len(result) != 5:
            raise EnvError(f"{self._name}'s step returned {len(result)} values. {OLD_GYM}")
        observation, reward, terminated, truncated, info = result
        if self._actions is not None and len(self._actions) < self._action_limit:
            self._actions.append(action)
        else:
            self._actions = None
        self._see(observation, info)
        return reward, bool(terminated), bool(terminated or truncated)

    def _see(self, observation: Any, info: dict[str, Any]) -> None:
        self.observation = observation
        self.mask = self._ask_mask() if self._ask_mask else info.get("action_mask")

    def _generator_state(self) -> Any:
        bits = getattr(self.env.np_random, "bit_generator", None)
        return bits and bits.state

    def get_state(self) -> dict[str, Any]:
        state = {
            "seed": self._seed,
            "generator": self._generator,
            "actions": None if self._actions is None else np.array(self._actions),
        }
        if has_own_state(self._core) and is_storable(own := self._core.get_state()):
            state["own"] = {
                "state": deepcopy(own),
                "generator": self._generator_state(),
                "elapsed": [limit._elapsed_steps for limit in self._time_limits],
                "seen": deepcopy([self.observation, self.mask]),
            }
        return state

    def set_state(self, state: dict[str, Any]) -> bool:
        """False if it can't be done. Otherwise the caller should still check the observation."""
        actions, own = state["actions"], state.get("own")
        if own and has_own_state(self._core) and len(own["elapsed"]) == len(self._time_limits):
            self.reset(state["seed"])
            self._core.set_state(own["state"])
            self._restore_generator(own["generator"])
            for limit, elapsed in zip(self._time_limits, own["elapsed"], strict=True):
                limit._elapsed_steps = elapsed
            self.observation, self.mask = own["seen"]
            self._generator = state["generator"]
            self._actions = None if actions is None else as_env_actions(actions)
            return True
        if actions is None or len(actions) > self._action_limit:
            return False
        self.reset(state["seed"])
        if state["generator"] is not None:
            self._restore_generator(state["generator"])
            self.reset()
        return not any(self.step(action)[2] for action in as_env_actions(actions))

    def _restore_generator(self, state: Any) -> None:
        if state is not None:
            self.env.np_random.bit_generator.state = state


def _time_limits_in(env: Any) -> Iterator[TimeLimit[Any, Any]]:
    while isinstance(env, gym.Wrapper):
        if isinstance(env, TimeLimit):
            yield env
        env = env.env


def as_env_actions(actions: np.ndarray) -> list[Any]:
    """Discrete actions go as Python integers, which spaces check several times faster."""
    if actions.ndim > 1:
        return list(actions)
    return [np.asarray(x) for x in actions] if actions.dtype.kind == "f" else actions.tolist()
