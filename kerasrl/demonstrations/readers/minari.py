"""Minari's datasets. The environment that one names is never made: that would import it."""

import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.collection.spaces import ARRAY_SPACES, Layout
from kerasrl.demonstrations.matching import in_spaces
from kerasrl.demonstrations.readers.arrays import Arrays, HDF5Arrays
from kerasrl.demonstrations.readers.ends import Ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, check_rows, end_to_end
from kerasrl.errors import DemonstrationsError, FileError

DATA, METADATA = "main_data.hdf5", "metadata.json"
OURS = "kerasrl"  # in the metadata, for what Minari has no place for


def local_root() -> Path:
    return Path(os.environ.get("MINARI_DATASETS_PATH") or Path.home() / ".minari" / "datasets")


def data_file(folder: Path) -> Path | None:
    """If this is a dataset's folder, or the `data` folder inside one."""
    for data in (folder, folder / "data"):
        if (data / DATA).is_file():
            return data / DATA
        if (data / METADATA).is_file() and (data / "0").is_dir():
            raise FileError(
                f"{folder} is a Minari dataset in Arrow or Parquet files. Only Minari's default, "
                "data_format='hdf5', can be read."
            )
    return None


def recognises(arrays: Arrays) -> bool:
    return isinstance(arrays, HDF5Arrays) and bool(arrays.numbered("", "episode_"))


def read(arrays: Arrays) -> Reading:
    metadata, groups = _metadata(arrays), arrays.numbered("", "episode_")
    if (declared := int(metadata.get("total_episodes", len(groups)))) > len(groups):
        raise DemonstrationsError(f"It should hold {declared} episodes, but has {len(groups)}.")
    ours, notes = metadata.get(OURS, {}), list[str]()
    if 0 < declared < len(groups):  # Minari counts an episode once it is whole, and reads no others
        notes.append(f"{len(groups) - declared} episode(s) beyond total_episodes are left out.")
        groups = groups[:declared]
    observation_space, action_space = (
        _space(json.loads(metadata[key]), notes) if key in metadata else None
        for key in ("observation_space", "action_space")
    )
    if action_space is not None and not isinstance(action_space, ARRAY_SPACES):
        raise DemonstrationsError(f"Its actions are a {type(action_space).__name__}, not an array.")
    without_rewards = set(ours.get("without_rewards", ()))
    observations, actions, rewards, masks, terminated = zip(
        *(
            _episode(arrays, group, observation_space, index in without_rewards)
            for index, group in enumerate(groups)
        ),
        strict=True,
    )
    ends = Ends(np.cumsum(list(map(len, actions))) - 1, np.array(terminated), ~np.array(terminated))
    reading = assemble(
        "Minari",
        end_to_end(observations, "observations"),
        end_to_end(actions, "actions"),
        end_to_end(rewards, "rewards"),
        ends,
        masks=None if any(mask is None for mask in masks) else end_to_end(masks, "masks"),
    ).noting(*notes)
    ends.truncated[ours.get("unknown_ends", [])] = False
    reading.episodes.has_last_observation[ours.get("without_last_observation", [])] = False
    reading = reading._replace(player=str(metadata.get("algorithm_name") or "unknown"))
    if observation_space is None or action_space is None or ours.get("spaces_are_guessed"):
        return reading
    env_id = json.loads(metadata.get("env_spec") or "{}").get("id") or ours.get("env_id")
    episodes = in_spaces(reading, Layout(observation_space), action_space, "The dataset")
    return reading._replace(
        episodes=episodes,
        observation_space=observation_space,
        action_space=action_space,
        env_id=env_id,
    )


def _metadata(arrays: Arrays) -> dict[str, Any]:
    assert isinstance(arrays, HDF5Arrays)
    beside = arrays.path.with_name(METADATA)
    if not beside.is_file():
        return dict(arrays.file.attrs)  # where Minari 0.4 kept it
    try:
        return dict(json.loads(beside.read_bytes()))
    except (ValueError, TypeError) as error:
        raise FileError(f"{beside} is damaged: {error}.") from None


def _episode(arrays: Arrays, group: str, space: Any, lacks_rewards: bool) -> tuple[Any, ...]:
    actions = arrays.steps(f"{group}/actions")
    observations = _observations(arrays, f"{group}/observations", space)
    rewards = arrays.read(f"{group}/rewards", allow_nan=lacks_rewards)
    terminations = arrays.read(f"{group}/terminations")
    each_step = {f"{group}/rewards": rewards, f"{group}/terminations": terminations}
    check_rows(len(actions), "one for each action", each_step)
    reason = "one for each action, and the last"
    check_rows(len(actions) + 1, reason, {f"{group}/observations": observations})
    masks = arrays.optional(f"{group}/infos/action_mask")
    if not isinstance(masks, np.ndarray) or masks.shape[:-1] != (len(actions) + 1,):
        masks = None
    return observations, actions, rewards, masks, bool(terminations[-1])


def _observations(arrays: Arrays, name: str, space: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _observations(arrays, f"{name}/{key}", x) for key, x in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_observations(arrays, f"{name}/_index_{i}", x) for i, x in enumerate(space))
    if space is None or len(space.shape) < 2 or space.dtype != np.uint8:
        return arrays.tree(name)
    stored = arrays.raw(name)
    return stored if stored.ndim > 2 else _decoded(arrays, name, stored, space.shape)


def _decoded(arrays: Arrays, name: str, jpegs: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    from PIL import Image

    arrays.reserve(name, (len(jpegs), *shape), 1, sum(map(len, jpegs)))
    pictures = np.empty((len(jpegs), *shape), np.uint8)
    for index, jpeg in enumerate(jpegs):
        try:
            picture = Image.open(io.BytesIO(jpeg.tobytes()), formats=["JPEG"])
            if picture.size != (shape[1], shape[0]):
                raise ValueError
            pictures[index] = np.asarray(picture).reshape(shape)
        except OSError, ValueError, Image.DecompressionBombError:
            raise DemonstrationsError(f"{name}[{index}] isn't a JPEG of shape {shape}.") from None
    return pictures


def _space(stored: dict[str, Any], notes: list[str]) -> spaces.Space[Any]:
    match stored["type"]:
        case "Box":
            dtype = np.dtype(stored["dtype"])
            low, high = (
                np.array(stored[x], dtype).reshape(stored["shape"]) for x in ("low", "high")
            )
            return spaces.Box(low, high, low.shape, dtype.type)
        case "Discrete":
            return spaces.Discrete(stored["n"], start=stored.get("start", 0))
        case "MultiDiscrete":
            return spaces.MultiDiscrete(stored["nvec"], stored["dtype"], start=stored.get("start"))
        case "MultiBinary":
            return spaces.MultiBinary(stored["n"])
        case "Tuple":
            return spaces.Tuple([_space(inner, notes) for inner in stored["subspaces"]])
        case "Dict":
            inner = stored["subspaces"]
            texts = [key for key in inner if inner[key]["type"] == "Text"]
            notes += [f"The observations' {key} is text, and is left out." for key in texts]
            return spaces.Dict(
                [(key, _space(inner[key], notes)) for key in inner if key not in texts]
            )
    raise DemonstrationsError(f"It has a {stored['type']} space, which no agent here can use.")
