"""GIF and MP4 files, written a frame at a time so that memory stays flat."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

from kerasrl.checkpoint.atomic import replacing
from kerasrl.errors import FileError
from kerasrl.experiments.viewing.drawing import fitted
from kerasrl.experiments.viewing.window import needs_video

_GIF_FPS = 50  # browsers slow down a GIF that is any faster
_LONGEST_DELAY = 2**16 - 1  # hundredths of a second
_H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart -f mp4 -y"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise FileError(f"A video's name must end in .gif or .mp4, unlike {path}.")
    if path.suffix.lower() == ".mp4":
        _ffmpeg()


def write_video(path: Path, frames: Iterable[Image.Image], fps: float) -> None:
    """Every frame takes the size of the first."""
    check_format(path)
    write = _write_gif if path.suffix.lower() == ".gif" else _write_mp4
    with replacing(path) as partial:
        write(partial, iter(frames), fps)


def _write_gif(path: Path, frames: Iterator[Image.Image], fps: float) -> None:
    """Pillow's `save` would hold all the frames. Each of ours has only the pixels that changed."""
    shown = None
    with path.open("wb") as gif:
        for pixels, delay in _timed(frames, fps):
            changed = np.ones(pixels.shape[:2], bool)
            if shown is not None:
                changed = np.logical_or.reduce(list(np.moveaxis(pixels != shown, -1, 0)))
                changed[0, 0] |= not changed.any()
            rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
            box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            patch = _paletted(pixels[box], changed[box])
            if shown is None:
                gif.writelines(GifImagePlugin.getheader(patch.copy(), info={"loop": 0})[0])
            corner = int(columns[0]), int(rows[0])
            options = {"transparency": 0, "disposal": 1, "include_color_table": True}
            gif.writelines(GifImagePlugin.getdata(patch, corner, duration=10 * delay, **options))
            shown = pixels
        gif.write(b";")


def _timed(frames: Iterator[Image.Image], fps: float) -> Iterator[tuple[np.ndarray, int]]:
    """The frames that a GIF can show, each with its hundredths of a second."""
    held, since, index = next(frames), 0, 0
    for index, frame in enumerate(frames, 1):
        now = round(100 * index / fps)
        if now - since >= 100 / _GIF_FPS and frame is not held:
            yield np.asarray(held), min(now - since, _LONGEST_DELAY)
            held, since = fitted(frame, held.size), now
    rest = max(round(100 * (index + 1) / fps) - since, 100 // _GIF_FPS)
    yield np.asarray(held), min(rest, _LONGEST_DELAY)


def _paletted(pixels: np.ndarray, changed: np.ndarray) -> Image.Image:
    """Entry 0 of its palette is the transparent one."""
    new = Image.fromarray(pixels[changed][None]).quantize(255, Image.Quantize.MEDIANCUT)
    indices = np.zeros(changed.shape, np.uint8)
    indices[changed] = np.asarray(new)[0] + 1
    patch = Image.fromarray(indices)
    patch.putpalette([0, 0, 0, *(new.getpalette() or ())])
    return patch


def _write_mp4(path: Path, frames: Iterator[Image.Image], fps: float) -> None:
    first = next(frames)
    size = tuple(side + side % 2 for side in first.size)  # H.264 halves the colour planes
    command = [
        _ffmpeg(),
        *f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {fps} -i -".split(),
        *_H264.split(),
        f"file:{path}",
    ]
    path.touch()
    # In a session of its own, ffmpeg doesn't get the Ctrl-C that asks us to finish the file.
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=log, start_new_session=True
        )
        with suppress(BrokenPipeError), ffmpeg:
            assert ffmpeg.stdin is not None
            ffmpeg.stdin.write(fitted(first, (size[0], size[1])).tobytes())
            for frame in frames:
                ffmpeg.stdin.write(fitted(frame, (size[0], size[1])).tobytes())
        if ffmpeg.wait():
            log.seek(0)
            raise OSError(f"ffmpeg failed: {log.read().decode(errors='replace').strip()}")


def _ffmpeg() -> str:
    try:
        from imageio_ffmpeg import get_ffmpeg_exe

        return get_ffmpeg_exe()
    except ImportError, RuntimeError:
        raise needs_video("An MP4 file", "imageio-ffmpeg") from None
