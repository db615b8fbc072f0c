"""The user's working folder, modules and data files, as another process needs them."""

import os
import socket
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

_HOME = Path(__file__).parents[1]
_MOST_BYTES = 1e9  # more is left to shared storage


@dataclass(frozen=True)
class Workspace:
    folder: Path
    import_paths: list[Path]
    files: dict[Path, bytes] = field(default_factory=dict)
    machine: str = field(default_factory=socket.gethostname)

    @classmethod
    def here(cls) -> Self:
        return cls(Path.cwd(), [_absolute(entry) for entry in sys.path])

    def packed(self, arguments: Any, names: Iterable[Any] = ()) -> Self:
        """With what another machine may lack: the modules that aren't installed, and the files
        that `arguments` name. `names` may be of the form `module:thing`.
        """
        paths = {*_own_modules(names), *self._named_files(arguments)}
        return replace(self, files={path: path.read_bytes() for path in paths})

    def _named_files(self, arguments: Any) -> list[Path]:
        found: list[Path] = []

        def note(name: Any) -> Any:
            path = self._resolved(name)
            # The working folder and those above it are where files go, and no data set.
            if not self.folder.is_relative_to(path):
                with suppress(OSError, ValueError):  # most text is no path
                    files = [x for x in (path, *path.rglob("*")) if x.is_file()]
                    if sum(x.stat().st_size for x in files) <= _MOST_BYTES:
                        found.extend(files)
            return name

        _map_names(note, arguments)
        return found

    def _resolved(self, name: Any) -> Path:
        return _absolute(self.folder / os.path.expanduser(name))  # noqa: PTH111

    def _is_all_here(self) -> bool:
        # On the user's own machine, a file that differs has merely been written to since.
        is_home = self.machine == socket.gethostname()
        return self.folder.is_dir() and all(
            path.exists() if is_home else _holds(path, content)
            for path, content in self.files.items()
        )

    def enter(self, spare: Path, arguments: Any) -> Any:
        """Makes this process see what the user's does. Returns `arguments`, as they hold here.

        A machine that doesn't have the same files gets copies, under `spare`.
        """
        if self._is_all_here():
            os.chdir(self.folder)
            _import_from(self.import_paths)
            return arguments

        def copy_of(path: Path) -> Path:
            return spare / path.relative_to(path.anchor)

        for path, content in self.files.items():
            _write(copy_of(path), content)
        copy_of(self.folder).mkdir(parents=True, exist_ok=True)
        os.chdir(copy_of(self.folder))
        _import_from([copy_of(path) for path in self.import_paths])
        packed = {*self.files, *(above for path in self.files for above in path.parents)}
        packed -= {self.folder, *self.folder.parents}

        def moved(name: Any) -> Any:
            path = self._resolved(name)
            return type(name)(copy_of(path)) if path in packed else name

        return _map_names(moved, arguments)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  (`resolve` would rename a linked module)


def _map_names(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is dict:
        return {key: _map_names(function, inner) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_names(function, inner) for inner in value)
    return function(value) if isinstance(value, str | Path) else value


def _own_modules(names: Iterable[Any]) -> Iterator[Path]:
    """With the modules beside each, which it may import later."""
    origins = [getattr(x, "__dict__", {}).get("__file__") for x in list(sys.modules.values())]
    for name in names:
        module, colon, _ = str(name).partition(":")
        top = module.partition(".")[0]
        if colon and top.isidentifier() and top not in sys.modules and (spec := find_spec(top)):
            origins.append(spec.origin)
            for package in spec.submodule_search_locations or ():
                yield from Path(package).rglob("*.py")
    installed = [_HOME, Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("scripts"))]
    for folder in {_absolute(origin).parent for origin in origins if isinstance(origin, str)}:
        is_installed = any(part.endswith("-packages") for part in folder.parts)
        if not is_installed and not any(map(folder.is_relative_to, installed)):
            yield from filter(Path.is_file, folder.glob("*.py"))


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False


def _write(path: Path, content: bytes) -> None:
    """Other workers may be writing the same file, or reading it."""
    if not _holds(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
        partial.write_bytes(content)
        partial.replace(path)


def _import_from(paths: list[Path]) -> None:
    sys.path[:] = dict.fromkeys([*(str(path) for path in paths if path.exists()), *sys.path])
