"""Whether an id's own vector form can stand in for copies of it."""

import inspect
from collections.abc import Mapping
from typing import Any

from gymnasium.envs.registration import EnvSpec, load_env_creator

from kerasrl.collection.tracked import has_own_state
from kerasrl.collection.vector import STATE_ARRAYS

_LIMIT = "max_episode_steps"
_TAKEN_BY_MAKE = (_LIMIT, "disable_env_checker")


def native_kwargs(
    registration: EnvSpec, kwargs: Mapping[str, Any], time_limit: int | None
) -> dict[str, Any] | None:
    """The arguments for `gym.make_vec`; None if that would differ, or its state can't be saved.

    `gym.make` adds the time limit and the registered wrappers itself. `gym.make_vec` adds
    neither, and hands every argument to the class.
    """
    entry = registration.vector_entry_point
    if entry is None or registration.additional_wrappers:
        return None
    creator = load_env_creator(entry) if isinstance(entry, str) else entry
    if entry not in STATE_ARRAYS and not has_own_state(creator):
        return None
    signature = inspect.signature(creator)
    if time_limit != registration.max_episode_steps and (
        time_limit is None or _LIMIT not in signature.parameters
    ):
        return None
    passed = {name: value for name, value in kwargs.items() if name not in _TAKEN_BY_MAKE}
    if time_limit is not None:
        passed[_LIMIT] = time_limit
    try:
        signature.bind(num_envs=1, **registration.kwargs | passed)
    except TypeError:
        return None
    return passed
