"""The observations that an export is tried on, and whether its actions there are the agent's."""

import warnings
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.episodes import play
from kerasrl.collection.spaces import MASK, Frames, Leaf, categories, concatenate_frames, select
from kerasrl.errors import KerasRLError
from kerasrl.networks.acting import NumpyActing

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

_MOST_TRIALS, _FEWEST_TRIALS, _MOST_BYTES = 1_000, 16, 2**23
# Runtimes add float32 in different orders. This share of the outputs' size allows for that.
_ROUNDING = 1e-4


def frames_for(agent: Agent, has_mask: bool | None) -> tuple[Frames, bool]:
    """The observations, and whether half could be played. The rest are drawn.

    If `has_mask` is None they have masks if the agent is known to meet any.
    """
    n = max(_FEWEST_TRIALS, min(_MOST_TRIALS, _MOST_BYTES // agent.windows.frame_bytes))
    generator, played = np.random.default_rng(0), _played(agent, n // 2)
    frames = select(concatenate_frames([*played, _drawn(agent, n, generator)]), slice(n))
    was_masked = frames.pop(MASK, None) is not None or agent.has_met_masks
    if isinstance(agent.actions, Actions) and (was_masked if has_mask is None else has_mask):
        frames[MASK] = _masks(agent.actions, n, generator)
    return frames, bool(played)


def _played(agent: Agent, n: int) -> list[Frames]:
    """What exists once may be a real machine, or in the middle of a training episode."""
    if not agent.collector.has_source or agent.collector.source.exists_once:
        return []
    seen = []

    def watched(frames: Frames) -> np.ndarray:
        seen.append({name: values.copy() for name, values in frames.items()})
        return agent.choose_actions(frames)

    try:
        with agent.playground(None) as (stepper, _):
            steps = play(stepper, watched, n, 0, n + 1, agent.settings.history)
            for _ in islice(steps, -(-n // stepper.n)):
                pass
    except Exception as error:  # such as a simulator that is switched off; no export needs it
        problem = f"{agent.env_name} raised {error!r}"
        warnings.warn(f"{problem}, so the check uses drawn observations.", stacklevel=4)
    return seen


def _drawn(agent: Agent, n: int, generator: np.random.Generator) -> Frames:
    """Observations with the centre and spread of those that the agent learnt from."""
    units = agent.network.units.get_state()

    def draw(leaf: Leaf) -> np.ndarray:
        size = (n, *leaf.space.shape)
        if counted := categories(leaf.space):
            return counted[0] + generator.integers(counted[1], size=size)
        values, scale = generator.standard_normal(size), units["features"][leaf.name]
        if scale["centre"] is not None:
            shape = agent.network.parts.normalisers[leaf.name].shape
            values = scale["centre"].reshape(shape) + scale["unit"].reshape(shape) * values
        values += units["backgrounds"].get(leaf.name, 0)
        values = values.clip(getattr(leaf.space, "low", 0), getattr(leaf.space, "high", 1))
        return values if leaf.space.dtype.kind == "f" else values.round()

    return {leaf.name: draw(leaf).astype(leaf.space.dtype) for leaf in agent.windows.leaves}


def _masks(actions: Actions, n: int, generator: np.random.Generator) -> np.ndarray:
    """They allow from one of each part's values to all."""
    draws = [generator.random((n, count)) for count in actions.counts]
    bars = generator.uniform(-0.5, 1, (n, 1))
    return np.hstack([x >= np.minimum(bars, x.max(axis=1, keepdims=True)) for x in draws])


def compare(agent: Agent, frames: Frames, given: np.ndarray, failure: str) -> None:
    """Raises an error that begins with `failure`, unless `given` are the actions of `predict`."""
    expected = agent.predict(agent.windows.nest(frames), mask=frames.get(MASK))
    if (given.shape, given.dtype) != (expected.shape, expected.dtype):
        raise KerasRLError(
            f"{failure} it gives {given.dtype} actions of shape {given.shape[1:]}, where predict "
            f"gives {expected.dtype} of shape {expected.shape[1:]}."
        )
    if len(wrong := np.flatnonzero(~_within_rounding(agent, frames, given))):
        raise KerasRLError(
            f"{failure} it differs from predict on {len(wrong):,} of {len(given):,} observations. "
            f"On one it gives {given[wrong[0]]}, and predict {expected[wrong[0]]}. "
            "Does a layer of the network act at random, or keep state?"
        )


def _within_rounding(agent: Agent, frames: Frames, given: np.ndarray) -> np.ndarray:
    """For each row, whether `predict` would give that action if the model were off by a hair."""
    actions: Any = agent.actions
    scores, mask = agent.scores(frames), frames.get(MASK)
    share = _ROUNDING + _lost_in_normalising(agent)
    if isinstance(actions, Actions):
        sizes = np.abs(scores if actions.padding is None else scores[:, ~actions.padding])
        favoured = np.arange(actions.shape[-1]) == actions.from_env(given)[..., None]
        hair = share * np.maximum(sizes.reshape(len(sizes), -1).max(axis=1), sizes.mean() or 1)
        hair = hair.reshape(-1, *[1] * len(actions.shape))
        is_right = actions.best(scores + hair * favoured, mask) == given
    else:
        scores = scores.reshape(len(scores), -1)
        hair = share * np.maximum(actions.reach, np.abs(scores - actions.centre))
        hair += 2 * np.spacing(np.abs(scores))
        is_right = (actions.best(scores - hair) <= given) & (given <= actions.best(scores + hair))
    return is_right.reshape(len(given), -1).all(axis=1)


def _lost_in_normalising(agent: Agent) -> float:
    """Where `predict` runs in Keras, it rounds each feature before taking its centre off."""
    if isinstance(agent.network.acting, NumpyActing):
        return 0.0
    layers = [normaliser.layer for normaliser in agent.network.parts.normalisers.values()]
    offsets = [np.abs(x.moving_mean.numpy() * x.gamma.numpy()).max() for x in layers]
    return float(4 * np.spacing(max(offsets, default=0)))
