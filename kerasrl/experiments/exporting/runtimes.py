"""How each export format is written, and run from its file as a user would run it."""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasrl.errors import KerasRLError
from kerasrl.experiments.exporting.standalone import ACTION

type Runner = Callable[..., np.ndarray]  # takes the inputs by name
_ONNX_OPSET = 17
_STDERR = 2


class Runtime(NamedTuple):
    write: Callable[[Any, Path], None]
    open: Callable[[Path], Runner]


@contextmanager
def converting(failure: str) -> Iterator[None]:
    """Converters log from C++ at any level, and raise whole graphs as errors of every kind."""
    with Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(_STDERR), "wb") as screen:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        except OSError:
            raise
        except Exception as error:
            first_line = str(error).strip().partition("\n")[0]
            reason = re.sub(r"<unknown>:0: error: loc\(.*\): ", " ", first_line)
            raise KerasRLError(f"{failure} {reason}") from error
        finally:
            os.dup2(screen.fileno(), _STDERR)


def _write_saved_model(function: Any, path: Path) -> None:
    module = tf.Module()
    module.serve = function  # the name that Keras's TFSMLayer looks for
    tf.saved_model.save(module, str(path), signatures=function.get_concrete_function())


def _open_saved_model(path: Path) -> Runner:
    loaded = tf.saved_model.load(str(path))
    return lambda **inputs: loaded.signatures["serving_default"](**inputs)[ACTION].numpy()


def _write_litert(function: Any, path: Path) -> None:
    folder = path.with_name(f"{path.name}.source")
    _write_saved_model(function, folder)
    path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert())


def _open_litert(path: Path) -> Runner:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*Warning: tf.lite.Interpreter is deprecated")
        run = tf.lite.Interpreter(model_content=path.read_bytes()).get_signature_runner()
    return lambda **inputs: run(**inputs)[ACTION]


def _write_onnx(function: Any, path: Path) -> None:
    # From its first import on, ONNX Runtime would report to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnx
    import tf2onnx

    model, _ = tf2onnx.convert.from_function(
        function, function.input_signature, _ONNX_OPSET, custom_op_handlers={"Erfc": (_erfc, [])}
    )
    if unknown := {node.op_type for node in model.graph.node if not onnx.defs.has(node.op_type)}:
        raise NotImplementedError(f"tf2onnx has no form for {', '.join(sorted(unknown))}.")
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    path.write_bytes(model.SerializeToString())


def _erfc(graph: Any, node: Any, *_: Any) -> None:
    """GELU uses this operation, which tf2onnx lacks."""
    one = graph.make_const(f"{node.name}/one", np.array(1, np.float32))
    erf = graph.make_node("Erf", node.input[:])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])


def _open_onnx(path: Path) -> Runner:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda **inputs: session.run([ACTION], inputs)[0]


RUNTIMES = {
    "saved_model": Runtime(_write_saved_model, _open_saved_model),
    "litert": Runtime(_write_litert, _open_litert),
    "onnx": Runtime(_write_onnx, _open_onnx),
}
