"""Checks on what the commands that draw are asked for."""

from pathlib import Path

from kerasrl.errors import FileError, SettingsError

_SLOWEST, _FASTEST = 0.1, 1000


def check_is_new(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise FileError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise FileError(f"{path} already exists. Choose another name, or give --overwrite.")


def checked_fps(fps: float) -> float:
    if not _SLOWEST <= fps <= _FASTEST:
        raise SettingsError(f"fps must be from {_SLOWEST} to {_FASTEST} steps a second, not {fps}.")
    return fps
