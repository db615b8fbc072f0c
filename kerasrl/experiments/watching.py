"""An agent's play, in a window or a video."""

from __future__ import annotations  # or `inspect.signature` would look for `Agent`

import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from kerasrl.agents.interruption import Interruption
from kerasrl.collection.episodes import Episode
from kerasrl.collection.history import Window as History
from kerasrl.experiments.outputs import check_is_new, checked_fps
from kerasrl.experiments.viewing import drawing, video
from kerasrl.experiments.viewing.explanation import Explanation
from kerasrl.experiments.viewing.stage import Stage
from kerasrl.experiments.viewing.tasks import action_in_words
from kerasrl.experiments.viewing.window import CLOSED, PAUSE, QUIT, Window, open_display
from kerasrl.settings.config import count

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

_PAUSE_AT_END = 1.0  # seconds
_LEAST_WIDTH = 400


def check_output(out: Path | None, overwrite: bool) -> None:
    """Needs no agent, so a command can call it before the wait for TensorFlow."""
    if out is None:
        open_display("To write a video instead, give --out FILE.gif or FILE.mp4.")
    else:
        video.check_format(out)
        check_is_new(out, overwrite)


def watch(
    agent: Agent,
    out: str | os.PathLike[str] | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    saliency: bool = False,
    fps: float | None = None,
    max_steps: int | None = None,
    overwrite: bool = False,
) -> list[Episode]:
    """Shows the best actions in a window, or writes them to `out`, a GIF or MP4 file.

    Unless `episodes` is given, a file gets one, and a window plays until it is closed. Returns
    the return and length of each episode that was shown to its end.
    """
    path, s = None if out is None else Path(out).expanduser(), agent.settings
    check_output(path, overwrite)
    episodes = None if episodes is None else count("episodes", episodes, minimum=1)
    max_steps = None if max_steps is None else count("max_steps", max_steps, minimum=1)
    source = agent.collector.source
    if source.exists_once:
        agent.collector.park()
    with Interruption() as interruption, closing(Stage(source, s.env_kwargs, s.wrappers)) as stage:
        fps = checked_fps(stage.fps if fps is None else fps)
        film = _Film(agent, stage, saliency)
        limit = max_steps or stage.time_limit or s.eval_max_steps
        pictures = film.pictures(episodes or (1 if path else None), seed, limit, fps)
        if path is None:
            title = f"kerasrl: {s.agent_name} on {source.name}"
            with closing(Window(title, fps)) as window:
                _project(window, pictures, lambda: bool(interruption.received))
        else:
            rest = itertools.takewhile(lambda _: not interruption.received, pictures)
            video.write_video(path, itertools.chain([next(pictures)], rest), fps)
            print(f"Saved {path}", file=sys.stderr)
    return film.episodes


class _Film:
    def __init__(self, agent: Agent, stage: Stage, saliency: bool) -> None:
        self._agent, self._stage = agent, stage
        self.episodes: list[Episode] = []
        self._explanation = Explanation(agent.layout, stage.task)
        self._saliency = None
        if saliency:
            from kerasrl.networks.saliency import Saliency

            self._saliency = Saliency(agent.network, agent.windows, agent.actions)

    def pictures(
        self, episodes: int | None, seed: int | None, max_steps: int, fps: float
    ) -> Iterator[Image.Image]:
        generator = np.random.default_rng(None if seed is None else count("seed", seed))
        while len(self.episodes) != episodes:
            self._stage.stepper.reset(int(generator.integers(2**62)))
            last = yield from self._episode(max_steps)
            yield from itertools.repeat(last, max(1, round(_PAUSE_AT_END * fps)))

    def _episode(self, max_steps: int) -> Generator[Image.Image, None, Image.Image]:
        """Yields each state with the action that it led to, and returns the last state."""
        agent, stage, stepper = self._agent, self._stage, self._stage.stepper
        history, total, steps = History(agent.settings.history), 0.0, 0
        size, panels = None, []
        while True:
            frames, seen = stepper.frames, history.push(stepper.frames)
            actions, scene = agent.choose_actions(seen), stage.picture(frames)
            scene = drawing.fitted(scene, size := size or scene.size)
            if self._saliency:
                panels = [self._explanation.draw(frames, self._saliency(seen, actions), scene)]
            doing = action_in_words(actions[:1], agent.action_space, stage.task.actions)
            yield self._captioned([scene, *panels], steps, total, doing)
            step = stepper.step(actions)
            total, steps = total + float(step.reward[0]), steps + 1
            if step.ended or steps == max_steps:
                break
        scene = drawing.fitted(stage.picture(step.next_frames, is_last=True), size)
        panels = [drawing.blank(*panel.size)[0] for panel in panels]
        last = self._captioned([scene, *panels], steps, total, "the end" if step.ended else "cut")
        self.episodes.append(Episode(total, steps))
        cut = "" if step.ended else ", cut there"
        print(
            f"Episode {len(self.episodes)}: return {total:.1f} in {steps:,} steps{cut}", flush=True
        )
        return last

    def _captioned(
        self, parts: list[Image.Image], steps: int, total: float, doing: str
    ) -> Image.Image:
        top = drawing.stacked([drawing.beside(parts)], _LEAST_WIDTH)
        lines = [f"episode {len(self.episodes) + 1}  step {steps:<5} return {total:.1f}", doing]
        return drawing.stacked([top, drawing.caption(lines, top.width)])


def _project(
    window: Window, pictures: Iterable[Image.Image], is_stopped: Callable[[], bool]
) -> None:
    """Space or Enter pauses, and then the right arrow takes one step."""
    is_paused = False
    for picture in pictures:
        window.show(picture)
        window.tick()
        while (event := window.next_event(wait=0.01 * is_paused)) or is_paused:
            key = event.key if event and event.is_down else None
            if key in (QUIT, CLOSED) or is_stopped():
                return
            if key in (PAUSE, "space"):
                is_paused = not is_paused
            elif key == "right" and is_paused:
                break
        if is_stopped():
            return
