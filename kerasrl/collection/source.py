"""Where environments come from: an id, a function or an object."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from kerasrl.cluster.node import require
from kerasrl.cluster.workspace import Workspace
from kerasrl.collection.atari import AtariScreens, atari_spec
from kerasrl.collection.copies import CopiesStepper
from kerasrl.collection.held_out import holders
from kerasrl.collection.native import native_kwargs
from kerasrl.collection.stepper import OLD_GYM, Stepper
from kerasrl.collection.vector import VectorStepper
from kerasrl.errors import EnvError, KerasRLError, SettingsError, did_you_mean, how_to_install
from kerasrl.settings.agent import Wrapper


def is_object(env: Any) -> bool:
    """Whether `env` is an environment, rather than a way to make one."""
    return hasattr(env, "step") and not isinstance(env, type)


def named_wrappers(wrappers: Sequence[Wrapper]) -> list[tuple[str, dict[str, Any]]]:
    entries = [{entry: None} if isinstance(entry, str) else entry for entry in wrappers]
    return [(name, kwargs or {}) for entry in entries for name, kwargs in entry.items()]


class EnvSource:
    """Makes steppers. What exists once is shared by them all, and never copied or closed."""

    def __init__(
        self,
        env: Any,
        kwargs: Mapping[str, Any] | None = None,
        wrappers: Sequence[Wrapper] = (),
        single: bool = False,
        vectorize: str = "none",
    ) -> None:
        self.recipe, self._kwargs = env, dict(kwargs or {})
        self._wrappers = named_wrappers(wrappers)
        self.id = env if isinstance(env, str) else None
        self.exists_once = single or is_object(env)
        if kwargs and is_object(env):
            raise SettingsError(
                "env_kwargs can't be used with an environment that is already made."
            )
        self.vectorize, self.arguments = vectorize, (self._kwargs, list(wrappers))
        if vectorize != "none":
            _check_can_vectorize(vectorize, self.exists_once)
            self.workspace = Workspace.here()
        game = atari_spec(env) if isinstance(env, str) else None
        self.is_atari = game is not None and not wrappers  # with wrappers, the user preprocesses
        # ale-py's vector environment can't show RAM, so that comes from ordinary copies.
        self._screens = game if self.is_atari and self._kwargs.get("obs_type") != "ram" else None
        self._first = self._make()
        # Another process may not have run the code that registered the id.
        self.registration = gym.registry.get(env) if self.id and game is None else None
        self._spare = [self._first]
        self._made = [] if self.exists_once else [self._first]

        first, is_vector = self._first, isinstance(self._first, VectorEnv)
        self.spec = first.unwrapped.spec
        self.name: str = self.spec.id if self.spec else type(first.unwrapped).__name__
        self.time_limit: int | None = getattr(first.spec, "max_episode_steps", None)
        self.streams: int | None = getattr(first, "num_envs", 1) if self.exists_once else None
        prefix = "single_" if is_vector else ""
        try:
            self.observation_space = getattr(first, f"{prefix}observation_space")
            self.action_space = getattr(first, f"{prefix}action_space")
        except AttributeError:
            raise EnvError(f"{self.name} needs an observation_space and an action_space.") from None

    def stepper(self, n: int, first: int = 0) -> Stepper:
        """`n` streams, unless the environment exists once and so decides the number itself."""
        if self._screens and not self.exists_once:
            self._made.append(AtariScreens(self._screens, n, self._kwargs))
            return VectorStepper(self._made[-1], self.name)
        if isinstance(self._first, VectorEnv):
            return VectorStepper(self._first, self.name)
        if self.exists_once:
            return CopiesStepper([self._first], self.name, may_replay=False)
        if n > 1 and (kwargs := self._native_kwargs) is not None:
            self._made.append(gym.make_vec(self.name, n, "vector_entry_point", **kwargs))
            return VectorStepper(self._made[-1], self.name)
        envs = [self._spare.pop() if self._spare else self._copy() for _ in range(n)]
        return CopiesStepper(envs, self.name, may_replay=True, first=first)

    def is_native(self, n: int) -> bool:
        """Whether `n` streams are one vector environment, and not copies."""
        return bool(self._screens) or (n > 1 and self._native_kwargs is not None)

    @property
    def first(self) -> Any:
        """The environment that was made or given at the start."""
        return self._first

    @property
    def settled(self) -> dict[str, Any]:
        """The arguments that make the same environment at any later time, where it says so."""
        cores = [core for core in holders([self._first]) if hasattr(core, "settled_kwargs")]
        return cores[0].settled_kwargs() if cores else {}

    def close(self) -> None:
        """Closes the environments that were made here."""
        self._spare.clear()
        while self._made:
            self._made.pop().close()

    @cached_property
    def _native_kwargs(self) -> dict[str, Any] | None:
        if self.id is None or self._wrappers:
            return None
        return native_kwargs(gym.spec(self.name), self._kwargs, self.time_limit)

    def _copy(self) -> gym.Env[Any, Any]:
        env = self._make()
        if env.unwrapped is self._first.unwrapped:
            raise EnvError(
                f"The function returns the same {self.name} each time. Make a new one in it, "
                "or pass single_env=True."
            )
        self._made.append(env)
        return env

    def _make(self) -> Any:
        if self._screens:
            return AtariScreens(self._screens, 1, self._kwargs)
        if self.id is not None:
            env = _make_by_id(self.id, self._kwargs)
        elif is_object(self.recipe):
            env = self.recipe
        elif callable(self.recipe):
            env = self.recipe(**self._kwargs)
        else:
            raise EnvError(
                "env must be a Gymnasium id, a function that makes an environment, or an "
                f"environment, not {self.recipe!r}."
            )
        if isinstance(env, VectorEnv):
            if self._wrappers or not self.exists_once:
                raise EnvError("Pass a vector environment itself, already wrapped.")
            return env
        if not isinstance(env, gym.Env):
            advice = f" {OLD_GYM}" if is_object(env) else ""
            raise EnvError(f"A {type(env).__name__} isn't a Gymnasium environment.{advice}")
        for name, kwargs in self._wrappers:
            try:
                env = _wrapper_class(name)(env, **kwargs)
            except (TypeError, ValueError, AssertionError, MemoryError, gym.error.Error) as error:
                raise EnvError(f"The wrapper {name} can't be applied: {error}") from error
        return env


@contextmanager
def opened(
    env: Any, wrappers: Sequence[Wrapper] = (), n: int = 1
) -> Iterator[tuple[Stepper, int | None]]:
    """A stepper for one use, and the environment's time limit."""
    with closing(EnvSource(env, wrappers=wrappers)) as source:
        yield source.stepper(n), source.time_limit


def _check_can_vectorize(vectorize: str, exists_once: bool) -> None:
    if exists_once:
        raise SettingsError(
            f"vectorize={vectorize!r} makes copies in workers, so it needs an id or a function, "
            "without single_env. For an environment that exists once, set vectorize='none'."
        )
    if vectorize == "ray":
        require("vectorize='ray'", "ray")


def _make_by_id(env_id: str, kwargs: dict[str, Any]) -> gym.Env[Any, Any]:
    try:
        return gym.make(env_id, **{"disable_env_checker": True, **kwargs})
    except gym.error.DependencyNotInstalled as error:
        extras = [extra for extra in ("box2d", "mujoco") if extra in str(error).lower()]
        advice = "".join(map(how_to_install, extras))
        raise EnvError(f"{env_id} needs a package that is missing: {error}{advice}") from None
    except KerasRLError as error:
        raise EnvError(str(error)) from error
    except (
        gym.error.Error,
        ImportError,
        TypeError,
        ValueError,
        LookupError,
        AssertionError,
    ) as error:
        given = f" with {kwargs}" if kwargs else ""
        raise EnvError(f"Can't make the environment {env_id!r}{given}: {error}") from error


def _wrapper_class(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    try:
        return getattr(importlib.import_module(module or "gymnasium.wrappers"), attribute)
    except (ImportError, AttributeError) as error:
        raise EnvError(f"{error}.{did_you_mean(name, gym.wrappers.__all__)}") from None
