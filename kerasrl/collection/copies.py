"""Steps ordinary environments one after another, resetting each as soon as its episode ends."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from kerasrl.collection.held_out import holders
from kerasrl.collection.spaces import MASK, Frames, select
from kerasrl.collection.stepper import Step, Stepper, checked_rewards
from kerasrl.collection.tracked import TrackedEnv, as_env_actions


class CopiesStepper(Stepper):
    """These may be the streams of a larger set from `first` on, and are then seeded as those."""

    def __init__(
        self, envs: Sequence[gym.Env[Any, Any]], name: str, may_replay: bool, first: int = 0
    ) -> None:
        super().__init__(name, len(envs), envs[0].observation_space, envs[0].action_space)
        self._copies = [TrackedEnv(env, name, may_replay) for env in envs]
        self._retired: set[int] = set()
        self._first = first
        self.holders = holders(envs)

    def set_evaluating(self, is_evaluating: bool) -> None:
        """A time limit is for training, and must not cut a pass over held-out data."""
        super().set_evaluating(is_evaluating)
        if self.holders:
            for copy in self._copies:
                copy.lift_time_limits(is_evaluating and self.pass_steps is not None)

    def reset(self, seed: int) -> None:
        self._retired.clear()
        self._restart(range(self.n), seed)

    def retire(self, stream: int) -> None:
        self._retired.add(stream)

    def step(self, actions: np.ndarray) -> Step:
        retired = self._retired
        outcomes = [
            (0.0, False, False) if stream in retired else self._copies[stream].step(action)
            for stream, action in enumerate(as_env_actions(actions))
        ]
        rewards, terminated, over = zip(*outcomes, strict=True)
        reward = checked_rewards(rewards, self.n, self.name)
        self.frames = next_frames = self._look(self._copies)
        ended = [stream for stream, is_over in enumerate(over) if is_over] if any(over) else []
        if ended:
            for stream in ended:
                self._copies[stream].reset()
            self.frames = self._look(self._copies)
        stepped = np.array([s for s in range(self.n) if s not in retired]) if retired else None
        return Step(reward, np.array(terminated), next_frames, ended, ended, stepped)

    def _look(self, copies: Sequence[TrackedEnv]) -> Frames:
        frames = self.layout.stack([copy.observation for copy in copies], self.name)
        if self._maskable and any(copy.mask is not None for copy in copies):
            masks = [copy.mask for copy in copies]
            frames[MASK] = self._maskable.stack_masks(masks, len(copies), self.name)
        return frames

    def _restart(self, streams: Sequence[int], seed: int) -> None:
        seeds = np.random.SeedSequence(seed).generate_state(self._first + self.n)[self._first :]
        seeds >>= 1  # some environments need an int32
        for stream in streams:
            self._copies[stream].reset(int(seeds[stream]))
        self.frames = self._look(self._copies)

    def get_state(self) -> dict[str, Any]:
        return {"frames": self.frames, "copies": [copy.get_state() for copy in self._copies]}

    def set_state(self, state: dict[str, Any], seed: int) -> Sequence[int]:
        self._retired.clear()
        is_ours = len(state.get("copies", ())) == self.n
        lost = [s for s in range(self.n) if not (is_ours and self._restore(s, state))]
        self._restart(lost, seed)
        return lost

    def _restore(self, stream: int, state: dict[str, Any]) -> bool:
        copy = self._copies[stream]
        if not copy.set_state(state["copies"][stream]):
            return False
        stored = select(state["frames"], [stream])
        return all(np.array_equal(v, stored.get(k, ())) for k, v in self._look([copy]).items())
