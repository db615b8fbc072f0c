"""Plays a policy and keeps what it saw and did."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from kerasrl.collection.episodes import play
from kerasrl.collection.spaces import ARRAY_SPACES, Frames, concatenate_frames, conform, select
from kerasrl.collection.stepper import Stepper
from kerasrl.demonstrations.episodes import Episodes, concatenate
from kerasrl.errors import EnvError


def batched(function: Callable[[Any], Any], stepper: Stepper) -> Callable[[Frames], np.ndarray]:
    """A user's `observation -> action` as a policy over frames."""

    def policy(frames: Frames) -> np.ndarray:
        rows = (select({k: v.copy() for k, v in frames.items()}, s) for s in range(stepper.n))
        actions = np.array([function(stepper.layout.nest(row)) for row in rows])
        return conform(actions, stepper.action_space, "action", "The policy")

    return policy


def record(
    stepper: Stepper,
    policy: Callable[[Frames], np.ndarray],
    episodes: int,
    seed: int | None,
    max_steps: int,
    history: int,
) -> Episodes:
    if not isinstance(stepper.action_space, ARRAY_SPACES):
        raise EnvError(f"Actions of a {type(stepper.action_space).__name__} can't be recorded.")
    open_steps = defaultdict(list)
    finished = []
    for played in play(stepper, policy, episodes, seed, max_steps, history):
        step = played.step
        for stream in played.streams.tolist():
            open_steps[stream].append(
                (select(played.frames, [stream]), played.actions[stream], step.reward[stream])
            )
        for stream in played.finished:
            frames, actions, rewards = zip(*open_steps.pop(stream), strict=True)
            finished.append(
                Episodes(
                    concatenate_frames([*frames, select(step.next_frames, [stream])]),
                    np.array(actions),
                    np.array(rewards),
                    lengths=np.array([len(actions)]),
                    terminated=step.terminated[[stream]],
                    truncated=~step.terminated[[stream]],
                    has_last_observation=np.array([True]),
                )
            )
    return concatenate(finished)
