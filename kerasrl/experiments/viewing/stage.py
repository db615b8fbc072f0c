"""One environment that can be both stepped and seen, whatever it can render."""

import ctypes.util
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from PIL import Image

from kerasrl.collection.atari import AtariScreens
from kerasrl.collection.copies import CopiesStepper
from kerasrl.collection.pictures import BOARD_SIDE, shortest_side
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import Frames
from kerasrl.collection.stepper import Stepper
from kerasrl.collection.vector import VectorStepper
from kerasrl.errors import EnvError
from kerasrl.experiments.viewing import drawing
from kerasrl.experiments.viewing.tasks import task_of
from kerasrl.experiments.viewing.window import is_headless, needs_video
from kerasrl.settings.agent import Wrapper

_MODES = ("rgb_array", "ansi")
_ATARI_FPS, _USUAL_FPS = 60, 10
_WHOLE_SCREEN = {"obs_type": "rgb", "img_height": 210, "img_width": 160}


class Stage:
    """Makes its own copy of `source`, to render. What exists once is shown as it is."""

    stepper: Stepper

    def __init__(
        self, source: EnvSource, kwargs: Mapping[str, Any], wrappers: Sequence[Wrapper]
    ) -> None:
        self.time_limit, self._made = source.time_limit, ExitStack()
        self._film: _Filmed | _FilmedAtari | None = None
        if isinstance(source.first, AtariScreens):
            self._stage_atari(source, kwargs)
            return
        if isinstance(source.first, VectorEnv):
            raise EnvError(f"{source.name} is a vector environment. Pass a single one to show.")
        self._is_mujoco = hasattr(source.first.unwrapped, "mujoco_renderer")
        self._made.enter_context(_drawing_off_screen(self._is_mujoco))
        self.env = source.first if source.exists_once else self._copy(source, kwargs, wrappers)
        self.task, self.fps = task_of(self.env), self.env.metadata.get("render_fps") or _USUAL_FPS
        if source.is_atari:
            self.fps = _ATARI_FPS / 4
        if self.env.render_mode in _MODES:
            self._film = _Filmed(self.env, self._render)
        self.stepper = CopiesStepper([self._film or self.env], source.name, may_replay=False)

    def _stage_atari(self, source: EnvSource, kwargs: Mapping[str, Any]) -> None:
        def screens(changes: Mapping[str, Any]) -> AtariScreens:
            assert source.spec is not None
            return self._made.enter_context(closing(AtariScreens(source.spec, 1, changes)))

        played = screens(kwargs)
        self.env = self._film = _FilmedAtari(played, screens({**kwargs, **_WHOLE_SCREEN}))
        self.stepper = VectorStepper(self._film, source.name)
        self.fps = _ATARI_FPS / kwargs.get("frameskip", 4)
        # Only the plain environment knows what its actions mean.
        shared = {k: v for k, v in kwargs.items() if k in ("full_action_space", "continuous")}
        with closing(gym.make(source.name, **shared)) as plain:
            self.task = replace(task_of(plain), is_observation_drawn=True)

    def _copy(
        self, source: EnvSource, kwargs: Mapping[str, Any], wrappers: Sequence[Wrapper]
    ) -> Any:
        def made(**more: str) -> Any:
            copy = EnvSource(source.recipe, {**kwargs, **more}, wrappers)
            return self._made.enter_context(closing(copy)).first

        offered = source.first.metadata.get("render_modes") or ()
        mode = next((mode for mode in _MODES if mode in offered), None)
        try:
            return made(render_mode=mode) if mode else made()
        except EnvError, TypeError:  # it takes no render_mode
            return made()

    def _render(self) -> Image.Image | None:
        try:
            shown = self.env.render()
        except (gym.error.DependencyNotInstalled, ModuleNotFoundError) as error:
            if "pygame" not in str(error):
                raise
            raise needs_video(f"Drawing {self.stepper.name}", "pygame") from None
        except Exception as error:
            if not self._is_mujoco:
                raise
            raise EnvError(
                f"MuJoCo can't draw {self.stepper.name}: {str(error).rstrip('.')}. It needs "
                "OpenGL: with no screen, install EGL or OSMesa, and name it in MUJOCO_GL."
            ) from None
        if shown is None:
            return None
        if self.env.render_mode == "ansi":
            return self.task.draw_text(shown.getvalue() if hasattr(shown, "getvalue") else shown)
        pixels = np.asarray(shown)
        is_plain = pixels.dtype == np.uint8 and pixels.ndim == 3 and pixels.shape[-1] in (3, 4)
        return Image.fromarray(pixels[..., :3]) if is_plain else drawing.photo(pixels)

    def picture(self, frames: Frames, is_last: bool = False) -> Image.Image:
        """The state that gave `frames`: the present one, or the last of the episode just ended."""
        shown = self._film and (self._film.after_step if is_last else self._film.now)
        return drawing.enlarged(shown) if shown else self._observed(frames)

    def _observed(self, frames: Frames) -> Image.Image:
        """For an environment that renders nothing."""
        pictures, lines = [], []
        for leaf in self.stepper.layout.leaves:
            values = frames[leaf.name][0]
            if shortest_side(leaf.space) >= BOARD_SIDE:
                pictures.append(drawing.enlarged(drawing.photo(values)))
            else:
                options: dict[str, Any] = {"precision": 3, "floatmode": "fixed", "sign": " "}
                text = np.array2string(values, 48, suppress_small=True, threshold=64, **options)
                lines += [leaf.name, text]
        if lines:
            pictures.append(drawing.terminal("\n".join(lines), size=14))
        return drawing.beside(pictures)

    def close(self) -> None:
        self._made.close()


class _Filmed(gym.Wrapper[Any, Any, Any, Any]):
    """A stepper resets as soon as an episode ends, so the last picture must be taken before."""

    def __init__(self, env: gym.Env[Any, Any], render: Callable[[], Image.Image | None]) -> None:
        super().__init__(env)
        self._take = render

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        result = self.env.reset(seed=seed)
        self.now = self._take()
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.now = self.after_step = self._take()
        return result


class _FilmedAtari(VectorWrapper):
    """ale-py's vector form can't render, so a twin with the same seed plays along in colour."""

    def __init__(self, games: AtariScreens, twin: AtariScreens) -> None:
        super().__init__(games)
        self._twin = twin

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self.now = Image.fromarray(self._twin.reset(seed=seed, options=options)[0][0])
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        self.now = self.after_step = Image.fromarray(self._twin.step(actions)[0][0])
        return self.env.step(actions)


@contextmanager
def _drawing_off_screen(needs_opengl: bool) -> Iterator[None]:
    """With no screen, SDL complains while it looks for one, and MuJoCo's first choice fails."""
    chosen = {}
    if is_headless():
        chosen["SDL_VIDEODRIVER"] = "dummy"
        for library in ("OSMesa", "EGL") if needs_opengl else ():
            if ctypes.util.find_library(library):
                chosen["MUJOCO_GL"] = library.lower()
    added = {name: value for name, value in chosen.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
