"""What runs beside training: evaluation, logs, progress and checkpoints."""

from kerasrl.callbacks.callback import Callback
from kerasrl.callbacks.checkpoint import Checkpoint
from kerasrl.callbacks.evaluation import Evaluation, KeepBest, StopAtScore
from kerasrl.callbacks.logs import CSVLogger, TensorBoard

__all__ = [
    "CSVLogger",
    "Callback",
    "Checkpoint",
    "Evaluation",
    "KeepBest",
    "StopAtScore",
    "TensorBoard",
]
