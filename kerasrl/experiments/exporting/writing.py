"""An agent as a file that acts without kerasrl, kept only if it acts as `predict` does."""

from __future__ import annotations  # or `inspect.signature` would look for `Agent`

import importlib.util
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kerasrl.collection.actions import Actions
from kerasrl.collection.source import named_wrappers
from kerasrl.collection.spaces import MASK, Frames, select
from kerasrl.errors import FileError, SettingsError, did_you_mean, how_to_install

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent
    from kerasrl.experiments.exporting.runtimes import Runner
    from kerasrl.experiments.exporting.standalone import Port

FORMATS = {"saved_model": "", "litert": ".tflite", "onnx": ".onnx"}  # and their usual endings
_BATCH = 100


@dataclass(frozen=True)
class Export:
    """What was written, and what its user needs to know. Print it."""

    path: Path
    format: str
    inputs: list[Port]
    output: Port
    checked: int  # observations on which it agreed with `predict`
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join(
            [
                f"Wrote {self.path} ({self.format}). "
                f"It agrees with predict on {self.checked:,} observations.",
                *(f"  input  {port}" for port in self.inputs),
                f"  output {self.output}",
                *self.notes,
            ]
        )


def export(
    agent: Agent,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    mask: bool | None = None,
) -> Export:
    """Writes a model from a batch of raw observations to the environment's actions.

    It runs without kerasrl. Normalisation, masking and the choice of the best action are inside;
    `wrappers` and Atari's preprocessing are not. It is run and compared with `predict` first, and
    nothing is left at `path` if it differs.

    :param agent: Any agent, with or without its environment.
    :param path: The new file, or for a SavedModel the new folder. Nothing is written over.
    :param format: "saved_model", "litert" or "onnx". By default the ending of `path` decides: none,
        `.tflite` or `.onnx`. ONNX needs the `onnx` extra.
    :param mask: Whether it takes an action mask. By default it does if the environment gives
        masks, or the agent met any in training or in demonstrations.
    :returns: A result that prints as what its user needs to know. It has `path`, `format`, `notes`,
        the number of observations `checked`, and `inputs` and `output`, each with a `name`, a
        `dtype` and the `shape` that follows the batch axis.
    :raises KerasRLError: If a layer can't be converted, or the actions differ from `predict`'s.
    """
    path, format = destination(path, format)
    if not hasattr(agent, "choose_actions"):
        raise SettingsError(f"export takes an agent, such as kerasrl.load gives, not {agent!r}.")
    has_choices = isinstance(agent.actions, Actions)
    if mask and not has_choices:
        raise SettingsError(f"The actions of {agent.env_name} are continuous, and have no mask.")
    from kerasrl.experiments.exporting import trials
    from kerasrl.experiments.exporting.runtimes import RUNTIMES, converting
    from kerasrl.experiments.exporting.standalone import ACTION, Port, inputs_of, standalone

    frames, has_played = trials.frames_for(agent, mask)
    inputs, runtime = inputs_of(agent, MASK in frames), RUNTIMES[format]
    # Not beside `path`: TensorFlow reads brackets and stars in a folder's name as a pattern.
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "model")
        with converting(f"{path} isn't written: converting to {format} failed."):
            runtime.write(standalone(agent, inputs), made)
            given = _actions(runtime.open(made), {x.name: frames[k] for k, x in inputs.items()})
        trials.compare(agent, frames, given, f"{path} isn't written: as {format}")
        _publish(made, path)
    output = Port(ACTION, given.shape[1:], given.dtype.name)
    is_unsure = mask is None and MASK not in frames and has_choices and not has_played
    notes = list(_notes(agent, inputs, may_need_mask=is_unsure))
    return Export(path, format, list(inputs.values()), output, len(given), notes)


def destination(path: str | os.PathLike[str], format: str | None) -> tuple[Path, str]:
    """Refuses what can be refused before an agent is loaded."""
    path = Path(path).expanduser()
    by_ending = next((name for name, end in FORMATS.items() if end == path.suffix.lower()), None)
    format, choices = format or by_ending, "saved_model, litert or onnx"
    if format is None:
        raise SettingsError(f"The ending of {path} names no format. Give one: {choices}.")
    if format not in FORMATS:
        advice = did_you_mean(str(format).replace("tflite", "litert"), FORMATS)
        raise SettingsError(f"The format must be {choices}, not {format!r}.{advice}")
    _check_free(path, for_folder=format == "saved_model")
    if format == "onnx" and not all(map(importlib.util.find_spec, ("tf2onnx", "onnxruntime"))):
        raise SettingsError(f"ONNX needs tf2onnx and onnxruntime.{how_to_install('onnx')}")
    return path, format


def _publish(made: Path, path: Path) -> None:
    """Moves a file or a folder to the disk of `path`, syncs it, and renames it."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    try:
        with tempfile.TemporaryDirectory(".partial", ".export.", nearest) as folder:
            staged = Path(shutil.move(made, folder))
            for file in filter(Path.is_file, [staged, *staged.rglob("*")]):
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
            path.parent.mkdir(parents=True, exist_ok=True)
            _check_free(path, staged.is_dir())  # converting took seconds
            staged.replace(path)
    except OSError as error:
        raise FileError(f"Can't write {path}: {error.strerror or error}.") from error


def _check_free(path: Path, for_folder: bool) -> None:
    is_empty_folder = path.is_dir() and not any(path.iterdir()) and not path.samefile(".")
    if os.path.lexists(path) and not (for_folder and is_empty_folder):
        raise FileError(f"{path} already exists, and is never written over. Choose another name.")


def _actions(run: Runner, inputs: Frames) -> np.ndarray:
    """One observation goes alone and the rest in batches, so that several sizes are tried."""
    n = len(next(iter(inputs.values())))
    batches = itertools.pairwise([0, *range(1, n, _BATCH), n])
    return np.concatenate([run(**select(inputs, slice(*rows))) for rows in batches])


def _notes(agent: Agent, inputs: dict[str, Port], may_need_mask: bool) -> Iterator[str]:
    """What the caller must still do."""
    s = agent.settings
    for leaf in agent.windows.leaves:
        if leaf.path and leaf.path != (inputs[leaf.name].name,):
            yield f"{inputs[leaf.name].name} is {leaf.name}."
    if s.history > 1:
        yield f"An observation is the last {s.history}, oldest first."
    if may_need_mask:
        yield "If the environment forbids some actions, export with a mask: --mask, or mask=True."
    if s.wrappers or "wrappers" in agent.recipe.unstored:
        names = ", ".join(name for name, _ in named_wrappers(s.wrappers)) or "your own"
        yield f"The wrappers ({names}) aren't inside: it takes and gives what the outermost does."
    elif _sees_atari_screens(agent):
        yield "Atari's preprocessing isn't inside: it takes frames as AtariVectorEnv gives them."


def _sees_atari_screens(agent: Agent) -> bool:
    collector = agent.collector
    is_atari = collector.source.is_atari if collector.has_source else "ALE/" in agent.env_name
    return is_atari and agent.settings.env_kwargs.get("obs_type") != "ram"
