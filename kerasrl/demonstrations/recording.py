"""Plays a policy and keeps what it saw and did."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kerasrl.collection.episodes import play
from kerasrl.collection.spaces import ARRAY_SPACES, Frames, concatenate_frames, conform, select
from kerasrl.collection.stepper import Step, Stepper
from kerasrl.demonstrations.episodes import Episodes, concatenate
from kerasrl.errors import EnvError


def batched(function: Callable[[Any], Any], stepper: Stepper) -> Callable[[Frames], np.ndarray]:
    """A user's `observation -> action` as a policy over frames."""

    def policy(frames: Frames) -> np.ndarray:
        rows = (select({k: v.copy() for k, v in frames.items()}, s) for s in range(stepper.n))
        actions = np.array([function(stepper.layout.nest(row)) for row in rows])
        return conform(actions, stepper.action_space, "action", "The policy")

    return policy


def check_recordable(stepper: Stepper) -> None:
    if not isinstance(stepper.action_space, ARRAY_SPACES):
        raise EnvError(f"Actions of a {type(stepper.action_space).__name__} can't be recorded.")


def episode_of(steps: Sequence[tuple[Frames, Any, float]], last: Step, stream: int) -> Episodes:
    """From each step's observation, action and reward. Unless `last` terminated it, it was cut."""
    frames, actions, rewards = zip(*steps, strict=True)
    return Episodes(
        concatenate_frames([*frames, select(last.next_frames, [stream])]),
        np.array(actions),
        np.array(rewards),
        lengths=np.array([len(actions)]),
        terminated=last.terminated[[stream]],
        truncated=~last.terminated[[stream]],
        has_last_observation=np.array([True]),
    )


def record(
    stepper: Stepper,
    policy: Callable[[Frames], np.ndarray],
    episodes: int,
    seed: int | None,
    max_steps: int,
    history: int,
) -> Episodes:
    check_recordable(stepper)
    open_steps: dict[int, list[Any]] = defaultdict(list)
    finished = []
    for played in play(stepper, policy, episodes, seed, max_steps, history):
        step = played.step
        for stream in step.lost:
            open_steps.pop(stream, None)
        for stream in played.streams.tolist():
            open_steps[stream].append(
                (select(played.frames, [stream]), played.actions[stream], step.reward[stream])
            )
        finished += [episode_of(open_steps.pop(stream), step, stream) for stream in played.finished]
    return concatenate(finished)
