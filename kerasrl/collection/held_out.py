"""What an agent asks of an environment that keeps data apart for evaluation, as the markets do."""

from collections.abc import Sequence
from typing import Any, Protocol

from gymnasium.vector import SyncVectorEnv


class HoldsOut(Protocol):
    def set_evaluating(self, is_evaluating: bool) -> None:
        """From the next reset on, plays the held-out data, or else the training data."""

    @property
    def pass_steps(self) -> int | None:
        """The length of an episode, while each is the same pass over the same data."""

    def hastened(self, policy: Any) -> Any:
        """A policy from frames to actions, in the form that is quickest for one pass."""

    def statistics(self) -> dict[str, float]:
        """Of the last finished pass."""


def holders(envs: Sequence[Any]) -> list[HoldsOut]:
    """Those under these environments' wrappers, and inside a `SyncVectorEnv`."""
    cores = [env.unwrapped for env in envs]
    groups = [core.envs if isinstance(core, SyncVectorEnv) else [core] for core in cores]
    cores = [inner.unwrapped for group in groups for inner in group]
    return [core for core in cores if hasattr(core, "set_evaluating")]
