"""Where the shipped configs and demonstrations are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the data inside the package; a checkout has it beside.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent


def configs() -> dict[str, Path]:
    return {f"{p.parent.name}/{p.stem}": p for p in sorted(_ROOT.glob("configs/*/*.yaml"))}


def demonstrations() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_ROOT.glob("demos/*.h5"))}
