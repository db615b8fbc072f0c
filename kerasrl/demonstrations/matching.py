"""Checks that demonstrations fit an environment, and puts them in its types."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.controls import AnyActions
from kerasrl.collection.spaces import MASK, Frames, Layout, action_outline, conform, outline
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.errors import DemonstrationsError, EnvError

if TYPE_CHECKING:
    from kerasrl.demonstrations.container import Demonstrations
    from kerasrl.demonstrations.readers.reading import Reading


def matched(demos: Demonstrations, layout: Layout, form: AnyActions, env_name: str) -> Episodes:
    """The episodes in the environment's dtypes, with actions as they are stored."""
    name, action_space = demos.source or "The demonstrations' data", form.space
    question = "Were these demonstrations recorded on another environment?"
    if demos.columns and len(layout.leaves) > 1:
        question = "Once `columns` names one of the observation's keys, it must name them all."
    if demos.env_id and demos.env_id != env_name:
        question = f"These demonstrations were recorded on {demos.env_id}."

    def mismatch(problem: str) -> DemonstrationsError:
        return DemonstrationsError(f"{problem}\n{question}")

    try:
        episodes = in_spaces(demos, layout, action_space, name, env_name)
    except EnvError as error:
        raise mismatch(str(error)) from None
    actions = episodes.actions

    if not isinstance(form, Actions):
        if demos.action_space is None and not np.allclose(form.best(actions), actions, 1e-3, 1e-3):
            raise mismatch(
                f"{name} holds actions from {actions.min():g} to {actions.max():g}, outside "
                f"{action_space}. If the environment clips them, clip them too."
            )
        episodes.frames.pop(MASK, None)
    elif (mask := episodes.frames.get(MASK)) is not None:
        if mask.shape[1:] != (form.mask_width,):
            raise DemonstrationsError(
                f"{name} holds masks of shape {mask.shape[1:]}, but {action_space} needs "
                f"{form.mask_width} entries, one for each value that an action's parts can take."
            )
        if not (allowed := form.permits(mask[episodes.step_rows], actions)).all():
            raise DemonstrationsError(f"{name}: step {np.argmin(allowed)} takes a masked action.")

    # Recorded demonstrations know their bounds. Those can differ between versions of one
    # environment, and names between wrappings of it, but not both.
    if demos.env_id and demos.observation_space != layout.space:
        problem = f"{name} holds observations with other bounds than those of {env_name}."
        if demos.env_id != env_name:
            raise mismatch(problem)
        warnings.warn(f"{problem} Were they recorded with the same wrappers?", stacklevel=2)
    return episodes._replace(actions=form.from_env(actions))


def in_spaces(
    demos: Demonstrations | Reading,
    layout: Layout,
    action_space: Any,
    name: str,
    env_name: str = "its space",
) -> Episodes:
    """The episodes in the shapes and dtypes of these spaces. Raises EnvError if they differ."""
    episodes, recorded_in = demos.episodes, demos.action_space
    frames = layout.split(layout.nest(_arranged(demos, layout, name, env_name)), name)
    if MASK in episodes.frames:
        frames[MASK] = episodes.frames[MASK]
    if recorded_in is not None and action_outline(recorded_in) != action_outline(action_space):
        raise EnvError(
            f"{name} holds actions of {recorded_in}, but {env_name} takes {action_space}."
        )
    actions = conform(_shaped(episodes.actions, action_space.shape), action_space, "action", name)
    return episodes._replace(frames=frames, actions=actions)


def _arranged(demos: Demonstrations | Reading, layout: Layout, name: str, env_name: str) -> Frames:
    frames, theirs = demos.episodes.frames, Layout(demos.observation_space).leaves
    if demos.columns and demos.columns.are_ungrouped:
        return demos.columns.grouped(frames, layout, name, env_name)
    shapes = {leaf.name: leaf.space.shape for leaf in layout.leaves}
    frames = {leaf.name: frames[leaf.name] for leaf in theirs}
    if demos.action_space is None:
        # A file that doesn't say its spaces may hold every sensor, and a number as a column.
        frames = {
            k: _shaped(x, shapes[k], bool(demos.columns)) for k, x in frames.items() if k in shapes
        }
    if {key: values.shape[1:] for key, values in frames.items()} != shapes:
        raise EnvError(
            f"{name} holds observations of {outline(demos.observation_space)}, "
            f"but {env_name} gives {outline(layout.space)}."
        )
    return frames


def _shaped(values: np.ndarray, shape: tuple[int, ...], is_flat: bool = False) -> np.ndarray:
    size = math.prod(values.shape[1:])
    fits = size == math.prod(shape) and (is_flat or size == 1)
    return values.reshape(len(values), *shape) if fits else values
