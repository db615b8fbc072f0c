"""Atari games with their standard preprocessing, from ale-py's own vector environment."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorObservationWrapper
from gymnasium.vector.utils import batch_space

from kerasrl.errors import EnvError, how_to_install

# Replay keeps each frame once, and scores are those of whole games.
_OURS = {"stack_num": 1, "reward_clipping": False, "episodic_life": False}
_INSTEAD = {
    "stack_num": "set history",
    "reward_clipping": "set reward_clip",
    "episodic_life": "an episode is a whole game",
}


def atari_spec(env_id: str) -> EnvSpec | None:
    """The game's registration, if that is what the id names."""
    name = env_id.removeprefix("ale_py:")
    if name not in gym.registry:
        with suppress(ModuleNotFoundError):
            import ale_py  # registers the games

            ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    if name.startswith("ALE/") and "ALE/Pong-v5" not in gym.registry:
        raise EnvError(f"{env_id} needs ale-py.{how_to_install('atari')}")
    spec = gym.registry.get(name)
    return spec if spec and spec.entry_point == "ale_py.env:AtariEnv" else None


class AtariScreens(VectorObservationWrapper):
    """`n` games that show one 84x84 grey frame for every four played."""

    def __init__(self, spec: EnvSpec, n: int, kwargs: Mapping[str, Any]) -> None:
        from ale_py.vector_env import AtariVectorEnv

        for name in kwargs.keys() & _OURS.keys():
            raise EnvError(f"env_kwargs can't set {name} for {spec.id}: {_INSTEAD[name]}.")
        # Older ids leave frame skipping to a wrapper, or draw it at random.
        options = {**spec.kwargs, "frameskip": 4, **kwargs, **_OURS}
        if "obs_type" in options:
            options["grayscale"] = options.pop("obs_type") != "rgb"
        try:
            games = AtariVectorEnv(num_envs=n, **options)
        except (TypeError, gym.error.Error) as error:
            raise EnvError(f"Can't make {spec.id} with {dict(kwargs)}: {error}") from None
        games.spec = spec
        super().__init__(games)
        stacked: Any = games.single_observation_space
        self.single_observation_space = gym.spaces.Box(0, 255, stacked.shape[1:], stacked.dtype)
        self.observation_space = batch_space(self.single_observation_space, n)

    def observations(self, observations: Any) -> Any:
        return observations[:, 0]
