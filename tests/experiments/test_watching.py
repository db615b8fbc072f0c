import signal
import sys
import weakref
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

from kerasrl.collection.source import EnvSource
from kerasrl.errors import FileError
from kerasrl.experiments.viewing import drawing
from kerasrl.experiments.viewing.stage import Stage
from kerasrl.experiments.viewing.video import write_video
from kerasrl.experiments.watching import watch
from tests.envs import Doors, Signs
from tests.keyboard import press
from tests.small import small

pytest.importorskip("pygame")
ffmpeg = pytest.importorskip("imageio_ffmpeg")


class Lamp(Signs):
    """Renders the steps that are left as a shade of red."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return np.full((40, 40, 3), (40 * self.left, 0, 0), np.uint8)


gym.register("Lamp-v0", Lamp)


@pytest.fixture(scope="module")
def agent():
    return small("Lamp-v0", history=2, wrappers=[{"ClipReward": {"max_reward": 0.5}}])


def read_gif(path):
    with Image.open(path) as gif:
        return [
            (np.asarray(x.convert("RGB")), x.info["duration"]) for x in ImageSequence.Iterator(gif)
        ]


def test_a_gif_has_every_state_and_the_episode_that_evaluate_plays(agent):
    (episode,) = watch(agent, "a.gif", seed=3)
    frames = read_gif("a.gif")
    assert [pixels[9, 9, 0] for pixels, _ in frames] == [200, 160, 120, 80, 40, 0]
    assert [delay for _, delay in frames] == [200] * 5 + [1000]
    assert episode == (agent.evaluate(1, seed=3).mean_return, 5)


def test_the_command_writes_an_mp4_with_saliency(agent, run):
    agent.save("agent.h5")
    code, out, _ = run("watch agent.h5 --out a.mp4 --saliency --episodes 2 --max-steps 3 --fps 2")
    assert code == 0
    assert out.count("in 3 steps, cut there") == 2
    assert ffmpeg.count_frames_and_secs("a.mp4")[0] == 2 * (3 + 2)
    assert "already exists" in run("watch agent.h5 --out a.mp4")[0]
    assert "must end in .gif or .mp4" in run("watch agent.h5 --out a.avi")[0]


def test_a_window_pauses_steps_and_closes(agent, monkeypatch):
    shown = press(monkeypatch, "space", "", "", "right", "", "escape")
    assert watch(agent) == []
    assert [picture.getpixel((9, 9))[0] for picture in shown] == [200, 160, 120]


def test_no_screen_and_no_extra_get_messages(monkeypatch, run):
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.quit()
    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    assert "no screen to open a window on. To write a video" in run("watch agent.h5")[0]
    assert "no screen" in run("record cartpole --human --out a.h5")[0]
    pygame.display.quit()
    monkeypatch.setitem(sys.modules, "pygame", None)
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert '".[video]"' in run("watch agent.h5")[0]
    assert '".[video]"' in run("watch agent.h5 --out a.mp4")[0]


def test_ctrl_c_keeps_the_video_so_far(agent, monkeypatch):
    step = Lamp.step

    def interrupted(self, action):
        if self.left == 3:
            signal.raise_signal(signal.SIGINT)
        return step(self, action)

    monkeypatch.setattr(Lamp, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        watch(agent, "a.gif")
    assert len(read_gif("a.gif")) == 3


@pytest.mark.parametrize(
    ("env", "settings"),
    [
        (Doors, {}),  # it fails on a masked action
        (Signs("picture and vector"), {"network": "dense"}),
        ("kerasrl/2048-v0", {}),
    ],
)
def test_what_renders_text_or_nothing_is_still_shown(env, settings):
    (episode,) = watch(small(env, **settings), "a.gif", saliency=True, seed=0, max_steps=4)
    tops = [pixels[:-50] for pixels, _ in read_gif("a.gif")]
    assert len(tops) == episode.length + 1
    assert len({top[:, :400].tobytes() for top in tops}) > 1


def test_atari_is_shown_in_colour_and_in_step_with_what_the_agent_sees():
    pytest.importorskip("ale_py")
    source = EnvSource("ALE/Pong-v5")
    stage = Stage(source, {}, [])
    stage.stepper.reset(0)
    for action in np.random.default_rng(0).integers(6, size=(150, 1)):
        stage.stepper.step(action)
        seen, picture = stage.stepper.frames["observation"][0], stage.picture(stage.stepper.frames)
    shown = np.asarray(picture.convert("L").resize((84, 84), Image.Resampling.BOX), float)
    stage.close()
    assert picture.size == (320, 420)
    assert np.abs(shown - seen)[15:76].max() < 60  # in the court, the ball stands out by 149


def test_a_terminals_highlight_is_drawn_and_its_codes_are_not():
    assert drawing.terminal("a\x1b[1mb\x1b[0m") == drawing.terminal("ab")
    assert drawing.terminal("a\x1b[41mb\x1b[0m") != drawing.terminal("ab")


def test_a_gif_is_exact_and_keeps_time_at_any_rate():
    frames = np.random.default_rng(0).integers(0, 2, (30, 9, 7, 3), np.uint8) * 200
    frames[5] = frames[4]
    write_video(Path("a.gif"), map(Image.fromarray, frames), 30)
    pixels, delays = zip(*read_gif("a.gif"), strict=True)
    assert np.array_equal(pixels, frames)
    assert sum(delays) == 1000
    write_video(Path("a.gif"), map(Image.fromarray, frames), 150)
    assert [delay for _, delay in read_gif("a.gif")] == [20] * 10


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_frames_are_not_held(name):
    made = []

    def frames():
        for shade in range(30):
            assert sum(frame() is not None for frame in made) <= 3
            made.append(weakref.ref(image := Image.new("RGB", (9, 8 + shade % 3), (shade, 0, 0))))
            yield image

    write_video(Path(name), frames(), 10)
    assert len(made) == 30


def test_a_failure_of_ffmpeg_leaves_no_file(monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", sys.executable)
    with pytest.raises(FileError, match="ffmpeg failed"):
        write_video(Path("a.mp4"), [Image.new("RGB", (400, 400))], 10)
    assert list(Path().iterdir()) == []
