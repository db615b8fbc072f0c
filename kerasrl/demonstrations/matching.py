"""Checks that demonstrations fit an environment, and puts them in its types."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.controls import AnyActions
from kerasrl.collection.spaces import MASK, Layout, action_outline, conform, outline
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.errors import DemonstrationsError, EnvError

if TYPE_CHECKING:
    from kerasrl.demonstrations.container import Demonstrations


def matched(demos: "Demonstrations", layout: Layout, form: AnyActions, env_name: str) -> Episodes:
    """The episodes in the environment's dtypes, with actions as they are stored."""
    episodes, name = demos.episodes, demos.source or "The demonstrations' data"
    action_space = form.space
    question = "Were these demonstrations recorded on another environment?"
    if demos.env_id and demos.env_id != env_name:
        question = f"These demonstrations were recorded on {demos.env_id}."

    def mismatch(problem: str) -> DemonstrationsError:
        return DemonstrationsError(f"{problem}\n{question}")

    theirs = {leaf.name: leaf.space.shape for leaf in Layout(demos.observation_space).leaves}
    if theirs != {leaf.name: leaf.space.shape for leaf in layout.leaves}:
        raise mismatch(
            f"{name} holds observations of {outline(demos.observation_space)}, "
            f"but {env_name} gives {outline(layout.space)}."
        )
    recorded_in = demos.action_space
    if recorded_in is not None and action_outline(recorded_in) != action_outline(action_space):
        raise mismatch(
            f"{name} holds actions of {demos.action_space}, but {env_name} takes {action_space}."
        )
    actions = episodes.actions
    try:
        frames = layout.split(layout.nest(episodes.frames), name)
        if {actions.shape[1:], action_space.shape} == {(), (1,)}:
            actions = actions.reshape(-1, *action_space.shape)
        actions = conform(actions, action_space, "action", name)
    except EnvError as error:
        raise mismatch(str(error)) from None

    if not isinstance(form, Actions):
        if recorded_in is None and not np.allclose(form.best(actions), actions, 1e-3, 1e-3):
            raise mismatch(
                f"{name} holds actions from {actions.min():g} to {actions.max():g}, outside "
                f"{action_space}. If the environment clips them, clip them too."
            )
    elif (mask := episodes.frames.get(MASK)) is not None:
        if mask.shape[1:] != (form.mask_width,):
            raise DemonstrationsError(
                f"{name} holds masks of shape {mask.shape[1:]}, but {action_space} needs "
                f"{form.mask_width} entries, one for each value that an action's parts can take."
            )
        if not (allowed := form.permits(mask[episodes.step_rows], actions)).all():
            raise DemonstrationsError(f"{name}: step {np.argmin(allowed)} takes a masked action.")
        frames[MASK] = mask

    # Recorded demonstrations know their bounds. Those can differ between versions of one
    # environment, and names between wrappings of it, but not both.
    if demos.env_id and demos.observation_space != layout.space:
        problem = f"{name} holds observations with other bounds than those of {env_name}."
        if demos.env_id != env_name:
            raise mismatch(problem)
        warnings.warn(f"{problem} Were they recorded with the same wrappers?", stacklevel=2)
    return episodes._replace(frames=frames, actions=form.from_env(actions))
