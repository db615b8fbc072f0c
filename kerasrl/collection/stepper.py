"""One way to step environments, however they are held."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kerasrl.collection.actions import CHOICE_SPACES, Actions
from kerasrl.collection.held_out import HoldsOut
from kerasrl.collection.spaces import Frames, Layout
from kerasrl.errors import EnvError, NonFiniteError

OLD_GYM = (
    "It seems to follow the old Gym interface. Convert it with shimmy "
    "(`shimmy.GymV21CompatibilityV0(env=env)`), or subclass `gymnasium.Env`: `reset` returns "
    "(observation, info), and `step` returns (observation, reward, terminated, truncated, info)."
)


class Step(NamedTuple):
    """What one action in each stream led to. A stream is one environment's run of episodes."""

    reward: np.ndarray
    terminated: np.ndarray
    next_frames: Frames  # at an episode's end, its true last observation
    ended: Sequence[int] = ()
    began: Sequence[int] = ()  # streams whose observation in `Stepper.frames` opens an episode
    stepped: np.ndarray | None = None  # the streams that made a transition, if not all did
    lost: Sequence[int] = ()  # streams whose worker died: each begins again, with no transition


class Stepper(ABC):
    """Holds `n` streams, and in `frames` the observation that each must act on next."""

    frames: Frames
    holders: list[HoldsOut]

    def __init__(
        self,
        name: str,
        n: int,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
    ) -> None:
        self.name, self.n = name, n
        self.layout, self.action_space = Layout(observation_space), action_space
        self._maskable = Actions(action_space) if isinstance(action_space, CHOICE_SPACES) else None

    def set_evaluating(self, is_evaluating: bool) -> None:
        for holder in self.holders:
            holder.set_evaluating(is_evaluating)

    @property
    def pass_steps(self) -> int | None:
        """The length of an episode, if every one is the same pass over held-out data."""
        return self.holders[0].pass_steps if self.holders else None

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Starts a new episode in every stream."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> Step:
        """`actions`: one for each stream, as the environment takes it."""

    @abstractmethod
    def retire(self, stream: int) -> None:
        """Says that the stream's steps aren't wanted until the next reset."""

    @abstractmethod
    def get_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def set_state(self, state: dict[str, Any], seed: int) -> Sequence[int]:
        """Puts the streams back. Returns those that had to start a new episode, from `seed`."""

    def close(self) -> None:  # noqa: B027
        """Ends any processes of its own. Environments in this one are their source's to close."""


def checked_rewards(rewards: Any, n: int, origin: str) -> np.ndarray:
    try:
        values = np.array(rewards, np.float64).reshape(n)
    except TypeError, ValueError:
        raise EnvError(f"{origin} gave a reward that isn't one number: {rewards[0]!r}.") from None
    if not math.isfinite(sum(values.tolist())):
        raise NonFiniteError(f"{origin} gave a reward of {values[np.argmin(np.isfinite(values))]}.")
    return values
