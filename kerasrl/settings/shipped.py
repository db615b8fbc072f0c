"""Where the shipped configs, demonstrations and pretrained agents are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the data inside the package; a checkout has it beside.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent


def configs() -> dict[str, Path]:
    return {f"{p.parent.name}/{p.stem}": p for p in sorted(_ROOT.glob("configs/*/*.yaml"))}


def agents() -> dict[str, Path]:
    return {f"{p.parent.name}/{p.stem}": p for p in sorted(_ROOT.glob("demos/agents/*/*.h5"))}


def demonstrations() -> dict[str, Path]:
    """Pong's are recorded on first use, into the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kerasrl"
    paths = [*sorted(_ROOT.glob("demos/*.h5")), cache / "pong.h5"]
    return {path.stem: path for path in paths}
