"""The user's own model as plain values for a checkpoint, and back without running a file's code."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import keras

from kerasrl.errors import FileError
from kerasrl.quiet import without_start_up_logs

_STOCK = ("layers", "initializers", "regularizers", "constraints")
_PLUMBING = {"Functional", "Sequential", "DTypePolicy", "__keras_tensor__", "__tuple__"}
_PLUMBING |= {"__slice__", "__ellipsis__", "__tensor__", "__numpy__"}
# These run stored code, or open a file that their config names.
_OUTWARD = {"Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_OUTWARD |= {"TextVectorization", "StringLookup", "IntegerLookup"}


def describe(model: keras.Model) -> str:
    return json.dumps(keras.saving.serialize_keras_object(model))


def rebuild(description: str, custom_objects: Mapping[str, Any], where: object) -> keras.Model:
    config = json.loads(description)
    given = {**keras.saving.get_custom_objects(), **custom_objects}
    if missing := sorted(set(_unknown(config, given))):
        advice = "Pass network= again (--set network=module:function)"
        if not {"__lambda__", *_OUTWARD} & set(missing):
            advice += f", or custom_objects={{{missing[0]!r}: ...}}"
        names = dict.fromkeys(name.replace("__lambda__", "Lambda") for name in missing)
        raise FileError(
            f"{where} has a network with {', '.join(names)}, and a checkpoint never runs or "
            f"imports code. {advice}."
        )
    with without_start_up_logs():
        return keras.saving.deserialize_keras_object(config, dict(custom_objects), safe_mode=True)


def layer_kinds(description: str) -> list[str]:
    """The class of each layer, in order."""

    def kinds(entry: dict[str, Any]) -> list[str]:
        inner = entry["config"].get("layers")
        return (
            [kind for layer in inner for kind in kinds(layer)] if inner else [entry["class_name"]]
        )

    return [kind for kind in kinds(json.loads(description)) if kind != "InputLayer"]


def _unknown(config: Any, given: Mapping[str, Any]) -> Iterator[str]:
    """The names that are neither Keras's own nor given."""
    if isinstance(config, dict) and "class_name" in config:
        name, module = config["class_name"], config.get("module") or "keras"
        if name == "function":
            name = config["config"]
        registered = config.get("registered_name") or name
        if name in _OUTWARD or not (registered in given or _is_stock(name, module)):
            yield registered
    if isinstance(config, dict | list):
        for inner in config.values() if isinstance(config, dict) else config:
            yield from _unknown(inner, given)


def _is_stock(name: str, module: str) -> bool:
    if module.split(".")[0] != "keras":
        return False
    is_operation = module.startswith("keras.src.ops.") and name[:1].isupper()
    is_exported = any(isinstance(getattr(getattr(keras, m), name, None), type) for m in _STOCK)
    return is_operation or is_exported or name in _PLUMBING
