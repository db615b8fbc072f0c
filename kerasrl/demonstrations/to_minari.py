"""Writes demonstrations as a Minari dataset, in its HDF5 form and without loss."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from kerasrl.checkpoint.new_hdf5 import new_hdf5
from kerasrl.collection.source import opened
from kerasrl.collection.spaces import MASK, Layout, select
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.demonstrations.matching import in_spaces
from kerasrl.demonstrations.readers.minari import DATA, METADATA, OURS, local_root
from kerasrl.errors import EnvError, FileError

if TYPE_CHECKING:
    from kerasrl.demonstrations.container import Demonstrations

_ID = re.compile(r"([-\w]{2,}/)*[-\w]+-v\d+")
_LAYOUT_VERSION = "0.5.0"  # Minari opens only the versions that it lists


def write(demos: Demonstrations, target: str | os.PathLike[str], env: Any) -> Path:
    is_id = isinstance(target, str) and _ID.fullmatch(target)
    folder = local_root() / target if is_id else Path(target).expanduser()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise FileError(f"{folder} already exists, and is never written over.")
    layout, action_space, env_id = Layout(demos.observation_space), demos.action_space, demos.env_id
    episodes = demos.episodes
    if env is not None:
        with opened(env) as (stepper, _):
            layout, action_space, env_id = stepper.layout, stepper.action_space, stepper.name
        episodes = in_spaces(demos, layout, action_space, demos.source or "The data", env_id)
    is_guessed = action_space is None
    if action_space is None:
        action_space = _space_around(episodes.actions)
    metadata = {
        "dataset_id": _dataset_id(folder),
        "total_episodes": len(demos),
        "total_steps": demos.steps,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "minari_version": _LAYOUT_VERSION,
        "observation_space": json.dumps(_described(layout.space)),
        "action_space": json.dumps(_described(action_space)),
        "algorithm_name": demos.player,
        **_env_spec(env_id, layout.space, action_space),
        OURS: {
            "env_id": env_id,
            "spaces_are_guessed": is_guessed,
            "unknown_ends": np.flatnonzero(episodes.has_unknown_end).tolist(),
            "without_last_observation": np.flatnonzero(~episodes.has_last_observation).tolist(),
            "without_rewards": np.flatnonzero(np.isnan(demos.returns)).tolist(),
        },
    }
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.absolute().parent) as partial:
            data = Path(partial) / "dataset" / "data"
            data.mkdir(parents=True)
            _write_episodes(data / DATA, episodes, layout)
            metadata["dataset_size"] = round((data / DATA).stat().st_size / 1e6, 1)
            (data / METADATA).write_text(json.dumps(metadata))
            data.parent.replace(folder)
    except OSError as error:
        raise FileError(f"Can't write {folder}: {error.strerror or error}.") from error
    return folder


def _dataset_id(folder: Path) -> str:
    """Minari wants a local dataset's id to be its place under the root."""
    place, root = folder.resolve(), local_root().resolve()
    name = place.relative_to(root).as_posix() if place.is_relative_to(root) else place.name
    return name if _ID.fullmatch(name) else re.sub(r"[^-\w]", "_", place.name) + "-v0"


def _write_episodes(path: Path, episodes: Episodes, layout: Layout) -> None:
    with new_hdf5(path, track_order=True) as file:
        for index, stop in enumerate(episodes.lengths.cumsum().tolist()):
            length, group = int(episodes.lengths[index]), file.create_group(f"episode_{index}")
            group.attrs.update(id=index, total_steps=length)
            frames = select(episodes.frames, slice(stop - length + index, stop + index + 1))
            for leaf in layout.leaves:
                keys = (key if isinstance(key, str) else f"_index_{key}" for key in leaf.path)
                group["/".join(["observations", *keys])] = frames[leaf.name]
            infos = group.create_group("infos")
            if MASK in frames:
                infos["action_mask"] = frames[MASK].astype(np.int8)
            group["actions"] = episodes.actions[stop - length : stop]
            group["rewards"] = episodes.rewards[stop - length : stop]
            is_last = np.arange(length) == length - 1
            group["terminations"] = is_last & episodes.terminated[index]
            group["truncations"] = is_last & ~episodes.terminated[index]


def _space_around(actions: np.ndarray) -> spaces.Space[Any]:
    if actions.dtype.kind == "f":
        return spaces.Box(-np.inf, np.inf, actions.shape[1:], actions.dtype.type)
    start = np.minimum(actions.min(axis=0).astype(int), 0)
    counts = actions.max(axis=0) - start + 1
    if actions.ndim == 1:
        return spaces.Discrete(int(counts), start=int(start))
    return spaces.MultiDiscrete(counts, start=start)


def _env_spec(env_id: str | None, observation_space: Any, action_space: Any) -> dict[str, str]:
    """Only if the plain registered environment has these spaces, as a wrapped one may not."""
    if env_id not in gym.registry:
        return {}
    try:
        with opened(env_id) as (stepper, _):
            fits = (stepper.layout.space, stepper.action_space) == (observation_space, action_space)
        return {"env_spec": gym.spec(env_id).to_json()} if fits else {}
    except EnvError, ValueError, TypeError:  # it can't be made here, or put into words
        return {}


def _described(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        if odd := [key for key in space.spaces if not isinstance(key, str) or "/" in key]:
            raise EnvError(f"Minari can't store the key {odd[0]!r}: it must be text, with no /.")
        return {"type": "Dict", "subspaces": {k: _described(x) for k, x in space.items()}}
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "subspaces": [_described(inner) for inner in space]}
    kind, fields = next(
        (kind, fields)
        for kind, fields in {
            "Box": ("shape", "low", "high"),
            "Discrete": ("n", "start"),
            "MultiDiscrete": ("nvec", "start"),
            "MultiBinary": ("n",),
        }.items()
        if isinstance(space, getattr(spaces, kind))
    )
    values = {field: np.asarray(getattr(space, field)).tolist() for field in fields}
    return {"type": kind, "dtype": str(space.dtype), **values}
