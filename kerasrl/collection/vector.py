"""Steps a Gymnasium vector environment, in any of its three autoreset modes."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from kerasrl.checkpoint.tree import is_storable
from kerasrl.collection.held_out import holders
from kerasrl.collection.spaces import MASK, Frames, concatenate_frames, select
from kerasrl.collection.stepper import Step, Stepper, checked_rewards
from kerasrl.collection.tracked import has_own_state
from kerasrl.errors import EnvError

# Native vector forms whose whole state, beside their generator, is these attributes.
STATE_ARRAYS = {
    "gymnasium.envs.classic_control.cartpole:CartPoleVectorEnv": ("state", "steps", "prev_done"),
}


class VectorStepper(Stepper):
    def __init__(self, env: VectorEnv, name: str) -> None:
        super().__init__(name, env.num_envs, env.single_observation_space, env.single_action_space)
        self._env: Any = env
        self._kind = f"{type(env).__module__}:{type(env).__name__}"
        # Gymnasium's own vector classes share `metadata` with the class of the inner environment,
        # so it may show the mode of whichever was made last.
        declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(env.unwrapped, "autoreset_mode", declared))
        self._resetting: list[int] = []
        self.holders, self._ask_masks = holders([env]), _mask_method(env)

    def reset(self, seed: int) -> None:
        self._resetting = []
        first = int(np.random.SeedSequence(seed).generate_state(1)[0] >> 2)  # stream i adds i
        observations, info = self._env.reset(seed=first)
        if isinstance(info, list):
            raise EnvError(f"{self.name} gives a list of infos. Pass it without DictInfoToList.")
        self.frames = self._look(observations, info)

    def retire(self, stream: int) -> None:
        """A vector environment steps all its streams regardless."""

    def step(self, actions: np.ndarray) -> Step:
        observations, rewards, terminated, truncated, info = self._env.step(actions)
        reward = checked_rewards(rewards, self.n, self.name)
        terminated = np.array(terminated, bool)
        over = np.logical_or(terminated, truncated)
        ended = over.nonzero()[0].tolist()
        self.frames = next_frames = self._look(observations, info)

        if self._mode is AutoresetMode.NEXT_STEP:
            began, self._resetting = self._resetting, ended
            stepped = np.delete(np.arange(self.n), began) if began else None
            return Step(reward, terminated, next_frames, ended, began, stepped)
        if ended and self._mode is AutoresetMode.SAME_STEP:
            last = self.layout.stack([info["final_obs"][stream] for stream in ended], self.name)
            # `action_masks` would speak of the next episode by now.
            if (mask := self._mask_in(info.get("final_info", {}))) is not None:
                last[MASK] = mask[ended]
            next_frames = _patched(next_frames, ended, last)
        elif ended:
            first = self._look(*self._env.reset(options={"reset_mask": over}))
            self.frames = _patched(next_frames, ended, select(first, ended))
        return Step(reward, terminated, next_frames, ended, ended)

    def _look(self, observations: Any, info: dict[str, Any]) -> Frames:
        frames = self.layout.split(observations, self.name)
        if self._maskable and self._ask_masks and (masks := self._ask_masks()) is not None:
            frames[MASK] = self._maskable.stack_masks(masks, self.n, self.name)
        elif (mask := self._mask_in(info)) is not None:
            frames[MASK] = mask
        return frames

    def _mask_in(self, info: dict[str, Any]) -> np.ndarray | None:
        if self._maskable is None or (masks := info.get("action_mask")) is None:
            return None
        mask = self._maskable.stack_masks(masks, self.n, self.name)
        if "_action_mask" in info:  # Gymnasium fills in zeros for the streams that gave none
            mask[np.logical_not(info["_action_mask"])] = True
        return mask

    def get_state(self) -> dict[str, Any]:
        if has_own_state(self._env):
            own = self._env.get_state()
        elif self._kind in STATE_ARRAYS:
            own = {name: getattr(self._env, name) for name in STATE_ARRAYS[self._kind]}
        else:
            return {}
        if not is_storable(own):
            return {}
        return {
            "kind": [self._kind, self.n],
            "own": deepcopy(own),
            "generator": self._env.np_random.bit_generator.state,
            "frames": self.frames,
            "resetting": self._resetting,
        }

    def set_state(self, state: dict[str, Any], seed: int) -> Sequence[int]:
        self.reset(seed)
        if state.get("kind") != [self._kind, self.n]:
            return range(self.n)
        if has_own_state(self._env):
            self._env.set_state(state["own"])
        else:
            for name in STATE_ARRAYS[self._kind]:
                setattr(self._env, name, state["own"][name])
        self._env.np_random.bit_generator.state = state["generator"]
        self.frames, self._resetting = state["frames"], state["resetting"]
        return []


def _mask_method(env: Any) -> Callable[[], Any] | None:
    """The vector environment's own `action_masks`, or else that of each copy."""
    for owner in (env, env.unwrapped):
        if hasattr(owner, "action_masks"):
            return owner.action_masks
    call = getattr(env.unwrapped, "call", None)
    if call and all(call("has_wrapper_attr", "action_masks")):
        return lambda: call("action_masks")
    return None


def _patched(frames: Frames, rows: list[int], patch: Frames) -> Frames:
    n = len(next(iter(frames.values())))
    order = np.arange(n)
    order[rows] = n + np.arange(len(rows))
    return select(concatenate_frames([frames, patch]), order)
