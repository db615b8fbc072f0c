"""A window that shows pictures at a steady rate, and tells of keys."""

import os
import sys
import time
from typing import Any, NamedTuple

from PIL import Image

from kerasrl.errors import KerasRLError, how_to_install

# Keys that work the window. CLOSED and UNFOCUSED arrive as if they were keys.
QUIT, PAUSE, DISCARD = "escape", "return", "backspace"
CLOSED, UNFOCUSED = "<closed>", "<unfocused>"
_NO_SCREEN = ("offscreen", "dummy")  # the drivers that SDL falls back on
_REPEAT_DELAY_MS = 250

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


class KeyEvent(NamedTuple):
    key: str
    is_down: bool = True


def needs_video(purpose: str, package: str) -> KerasRLError:
    return KerasRLError(f"{purpose} needs {package}.{how_to_install('video')}")


def is_headless() -> bool:
    return sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_display(advice: str = "") -> Any:
    """Gives pygame, if there is a screen, or a driver was asked for by name."""
    try:
        import pygame
    except ImportError:
        raise needs_video("A window", "pygame") from None
    is_named = bool(os.environ.get("SDL_VIDEODRIVER"))
    if is_named or not is_headless():
        try:
            pygame.display.init()
        except pygame.error as error:
            raise KerasRLError(f"Can't open a window: {error}. {advice}".strip()) from None
        if is_named or pygame.display.get_driver() not in _NO_SCREEN:
            return pygame
    raise KerasRLError(f"There is no screen to open a window on. {advice}".strip())


def key_name(text: str) -> str | None:
    """The name that a key's events carry, if there is such a key."""
    pygame = open_display()
    try:
        return _name(pygame, pygame.key.key_code("return" if text == "enter" else text))
    except ValueError:
        return None


def _name(pygame: Any, code: int) -> str:
    return pygame.key.name(code, use_compat=False).lower()


class Window:
    """Opens at the first picture. It can be resized."""

    def __init__(self, title: str, fps: float, repeats_keys: bool = False) -> None:
        self._pygame, self._title, self._period = open_display(), title, 1 / fps
        self._surface: Any = None
        self._due = 0.0
        if self._pygame.display.get_driver() == "x11":
            # SDL would draw with OpenGL, and take the context that MuJoCo renders in.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        if repeats_keys:
            self._pygame.key.set_repeat(_REPEAT_DELAY_MS, max(1, round(1000 / fps)))

    def show(self, image: Image.Image) -> None:
        pygame = self._pygame
        if self._surface is None:
            desktop = pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0]).scale_by(0.9)
            wanted = pygame.Rect((0, 0), image.size)
            fits = wanted.width <= desktop.width and wanted.height <= desktop.height
            pygame.display.set_caption(self._title)
            pygame.display.set_mode(
                (wanted if fits else wanted.fit(desktop)).size, pygame.RESIZABLE
            )
        self._surface = pygame.image.frombytes(image.tobytes(), image.size, "RGB")
        self._paint()

    def _paint(self) -> None:
        pygame, screen = self._pygame, self._pygame.display.get_surface()
        place = self._surface.get_rect().fit(screen.get_rect())
        screen.fill("black")
        screen.blit(pygame.transform.smoothscale(self._surface, place.size), place)
        pygame.display.flip()

    def tick(self) -> None:
        """Waits until the next step is due. Time that was lost isn't made up."""
        self._due = max(self._due + self._period, time.monotonic())
        time.sleep(max(0.0, self._due - time.monotonic()))

    def next_event(self, wait: float = 0) -> KeyEvent | None:
        """The oldest event not yet taken. If there is none, it sleeps for `wait` seconds."""
        pygame = self._pygame
        while event := pygame.event.poll():
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                return KeyEvent(_name(pygame, event.key), event.type == pygame.KEYDOWN)
            if event.type == pygame.QUIT:
                return KeyEvent(CLOSED)
            if event.type == pygame.WINDOWFOCUSLOST:
                return KeyEvent(UNFOCUSED)
            if event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED) and self._surface:
                self._paint()
        time.sleep(wait)
        return None

    def close(self) -> None:
        self._pygame.display.quit()
