"""Joins demonstrations of one environment, whichever files they came from."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kerasrl.collection.spaces import MASK, Layout, outline
from kerasrl.demonstrations.columns import OBSERVATION, SPARE, Columns, plain
from kerasrl.demonstrations.episodes import Episodes, concatenate, with_space
from kerasrl.demonstrations.matching import in_spaces
from kerasrl.errors import DemonstrationsError, EnvError

if TYPE_CHECKING:
    from kerasrl.demonstrations.container import Demonstrations


def joined(parts: list[Demonstrations]) -> Demonstrations:
    if len(parts) == 1:
        return parts[0]
    # The part that knows most of the environment speaks for all.
    model = max(parts, key=lambda part: (part.env_id is not None, part.action_space is not None))
    columns = model.columns if all(part.columns for part in parts) else None
    if columns and any(part.columns and part.columns.spare != columns.spare for part in parts):
        columns = columns._replace(spare=[])
    episodes = concatenate([_like(model, part, columns) for part in parts])
    space = model.observation_space
    if model.action_space is None:  # whole numbers may have been joined to fractions
        space = with_space(Layout(space).nest(episodes.frames))[1]
    return replace(
        model,
        episodes=episodes,
        observation_space=space,
        player="; ".join(dict.fromkeys(x for part in parts for x in part.player.split("; "))),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        format="; ".join(dict.fromkeys(part.format for part in parts if part.format)) or None,
        columns=columns,
        source=None,
    )


def _like(model: Demonstrations, part: Demonstrations, columns: Columns | None) -> Episodes:
    def mismatch(cause: object) -> DemonstrationsError:
        first, second = (demos.source or demos for demos in (model, part))
        return DemonstrationsError(f"{first} and {second} are of different environments: {cause}")

    episodes, layout = part.episodes, Layout(model.observation_space)
    if len({part.env_id, model.env_id} - {None}) > 1:
        raise mismatch(f"{model.env_id} and {part.env_id}.")
    ours, theirs = outline(model.observation_space), outline(part.observation_space)
    if ours != theirs and (part.action_space is None) == (model.action_space is None):
        raise mismatch(f"observations of {ours} and of {theirs}.")
    if model.action_space is not None:
        try:
            return in_spaces(part, layout, model.action_space, "the second", "the first")
        except EnvError as error:
            raise mismatch(error) from None

    shapes = model.episodes.actions.shape[1:], episodes.actions.shape[1:]
    if shapes[0] != shapes[1] and set(shapes) != {(), (1,)}:
        raise mismatch(f"actions of shape {shapes[0]} and {shapes[1]}.")
    kept = (
        [leaf.name for leaf in layout.leaves] + [MASK] + [SPARE] * bool(columns and columns.spare)
    )
    frames = {name: episodes.frames[name] for name in kept if name in episodes.frames}
    actions = episodes.actions.reshape(-1, *shapes[0])
    if model.columns and part.columns:
        for role in {OBSERVATION, "action"} & model.columns.used.keys() & part.columns.used.keys():
            wanted, held = ([plain(x) for x in c.used[role]] for c in (model.columns, part.columns))
            if role == OBSERVATION and sorted(wanted) != sorted(held):
                raise mismatch(f"columns {', '.join(wanted)} and {', '.join(held)}.")
            if wanted != held and sorted(wanted) == sorted(held):
                order = [held.index(name) for name in wanted]
                if role == OBSERVATION:
                    frames[role] = frames[role][:, order]
                else:
                    actions = actions[:, order]
    return episodes._replace(frames=frames, actions=actions)
