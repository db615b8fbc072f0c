"""A person plays with the keyboard, and each episode is saved as a demonstration."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kerasrl.agents.interruption import Interruption
from kerasrl.collection.source import EnvSource
from kerasrl.demonstrations.appending import GrowingFile
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.demonstrations.recording import check_recordable, episode_of
from kerasrl.errors import FileError
from kerasrl.experiments.outputs import checked_fps
from kerasrl.experiments.viewing import drawing
from kerasrl.experiments.viewing.keys import Keys
from kerasrl.experiments.viewing.stage import Stage
from kerasrl.experiments.viewing.window import (
    CLOSED,
    DISCARD,
    PAUSE,
    QUIT,
    UNFOCUSED,
    Window,
    open_display,
)
from kerasrl.settings.agent import Wrapper
from kerasrl.settings.config import count

_WIDTH, _IDLE_SECONDS, _FASTEST_USUAL = 600, 0.005, 30


def record_human(
    env: Any,
    out: str | os.PathLike[str],
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    episodes: int | None = None,
    seed: int | None = None,
    keys: Sequence[str] = (),
    fps: float | None = None,
    max_steps: int | None = None,
    player: str | None = None,
) -> Demonstrations | None:
    """Adds a person's episodes to `out`, until they quit or have kept `episodes`.

    `keys` are KEY=ACTION, as the command takes them. Returns all that the file then holds.
    """
    path = Path(out).expanduser()
    episodes = None if episodes is None else count("episodes", episodes, minimum=1)
    max_steps = None if max_steps is None else count("max_steps", max_steps, minimum=1)
    generator = np.random.default_rng(None if seed is None else count("seed", seed))
    open_display("A person needs one to play.")
    with (
        closing(EnvSource(env, env_kwargs, wrappers)) as source,
        closing(Stage(source, env_kwargs or {}, wrappers)) as stage,
    ):
        check_recordable(stage.stepper)
        bindings = Keys(stage, keys)
        usual_fps = stage.task.fps or min(stage.fps, _FASTEST_USUAL)
        fps = checked_fps(usual_fps if fps is None else fps)
        who = f"a person ({player or 'keyboard'})"
        kept = GrowingFile(path, stage.stepper, who)
        # An episode that was given up isn't how the task is done, so it goes beside the others.
        unfinished = GrowingFile(path.with_stem(f"{path.stem}-unfinished"), stage.stepper, who)
        if kept.held:
            print(f"Adding to {path}: {kept.held}")
        print(*bindings.legend(), _controls(bindings), sep="\n", flush=True)
        window = Window(f"kerasrl: play {source.name}", fps, repeats_keys=bindings.waits)
        with Interruption() as interruption, closing(window):
            game = _Game(stage, bindings, window, interruption)
            while game.n_kept != episodes and not game.has_quit:
                stage.stepper.reset(int(generator.integers(2**62)))
                game.play(max_steps, kept, unfinished, is_last=game.n_kept + 1 == episodes)
    return kept.held


def _controls(keys: Keys) -> str:
    return ("" if keys.waits else "Enter: pause   ") + "Backspace: discard the episode   Esc: quit"


class _Game:
    def __init__(self, stage: Stage, keys: Keys, window: Window, signals: Interruption) -> None:
        self._stage, self._keys, self._window, self._signals = stage, keys, window, signals
        self.n_kept, self.has_quit = 0, False
        self._down: list[str] = []  # oldest first
        self._legend: Image.Image | None = None

    def play(
        self, max_steps: int | None, kept: GrowingFile, unfinished: GrowingFile, is_last: bool
    ) -> None:
        """One episode, and the choice that follows it."""
        stepper, self._steps, self._total = self._stage.stepper, [], 0.0
        self._is_paused = not self._keys.waits
        try:
            while True:
                frames = stepper.frames
                self._scene = self._stage.picture(frames)
                action = self._turn() if self._keys.waits else self._moment()
                if action is None:
                    break
                step = stepper.step(action)
                self._steps.append((frames, action[0], step.reward[0]))
                self._total += step.reward[0]
                if step.ended or len(self._steps) == max_steps:
                    break
        except BaseException:
            self.has_quit, action = True, None
            raise
        finally:
            if self.has_quit and self._steps:
                unfinished.add(episode_of(self._steps, step, 0))
                print(
                    f"The {len(self._steps):,} steps of the open episode are in {unfinished.path}"
                )
        if action is not None:
            self._scene = self._stage.picture(step.next_frames, is_last=True)
            self._keep(episode_of(self._steps, step, 0), kept, is_last)

    def _turn(self) -> np.ndarray | None:
        """Waits for a key that makes an allowed move. None ends the episode."""
        self._show("Your move.")
        while (key := self._next_key(_IDLE_SECONDS)) not in (QUIT, DISCARD):
            if key in self._keys.used:
                if (action := self._keys.action(self._down, including=key)) is not None:
                    return action
                self._show("That move isn't allowed now.")
        return None

    def _moment(self) -> np.ndarray | None:
        """The action of the keys that are down when the step falls due, or were tapped before."""
        shown, is_stuck = None, False
        while True:
            tapped = []
            message = "Paused. Press a key to play." if self._is_paused else ""
            message = "Press a key for an allowed move." if is_stuck else message
            if message != shown:
                self._show(shown := message)
            if not (self._is_paused or is_stuck):
                self._window.tick()
            while key := self._next_key(_IDLE_SECONDS * (self._is_paused or is_stuck)):
                if key in (QUIT, DISCARD):
                    return None
                if key in (PAUSE, UNFOCUSED):
                    self._is_paused = key == UNFOCUSED or not self._is_paused
                elif key in self._keys.used:
                    self._is_paused = False
                    tapped.append(key)
            if not self._is_paused:
                released = [key for key in tapped if key not in self._down]
                if (action := self._keys.action(self._down + released)) is not None:
                    return action
            is_stuck = not self._is_paused

    def _keep(self, episode: Episodes, kept: GrowingFile, is_last: bool) -> None:
        result = f"return {self._total:.1f} in {len(self._steps):,} steps"
        while True:
            try:
                kept.add(episode)
                break
            except FileError as error:
                print(error, flush=True)
                if self._ask("Not saved! See the terminal. Enter: try again", PAUSE) == QUIT:
                    raise
        print(f"Saved episode {self.n_kept + 1}: {result}", flush=True)
        question = f"Saved. Enter: {'finish' if is_last else 'play again'}   Backspace: discard it"
        if self._ask(question, PAUSE, DISCARD) == DISCARD:
            kept.undo()
            print("Discarded it.", flush=True)
        else:
            self.n_kept += 1

    def _ask(self, question: str, *answers: str) -> str:
        self._show(question)
        while (key := self._next_key(_IDLE_SECONDS)) not in (*answers, QUIT):
            pass
        return str(key)

    def _next_key(self, wait: float) -> str | None:
        """The next key pressed. Closing the window and Ctrl-C are the same as Esc."""
        while not self._signals.received:
            if (event := self._window.next_event(wait)) is None:
                return None
            if event.key in (QUIT, CLOSED) and event.is_down:
                break
            is_repeat = event.key in self._down
            self._down = [key for key in self._down if key != event.key]
            if event.is_down and event.key != UNFOCUSED:
                self._down.append(event.key)
            if event.is_down and not (is_repeat and event.key in (PAUSE, DISCARD)):
                return event.key
        self.has_quit = True
        return QUIT

    def _show(self, message: str) -> None:
        if self._legend is None:
            self._size, self._width = self._scene.size, max(_WIDTH, self._scene.width)
            entries = [entry.replace(" ", "\N{NO-BREAK SPACE}") for entry in self._keys.legend()]
            lines = drawing.wrapped("   ".join(entries), self._width)
            lines += [line for line in (self._stage.task.note, _controls(self._keys)) if line]
            self._legend = drawing.caption(lines, self._width, drawing.FAINT)
        score = f"episode {self.n_kept + 1}  step {len(self._steps):<5} return {self._total:.1f}"
        status = drawing.caption([score, message], self._width)
        scene = drawing.fitted(self._scene, self._size)
        self._window.show(drawing.stacked([scene, status, self._legend]))
