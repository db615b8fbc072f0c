"""Agents as SavedModel, LiteRT and ONNX files."""

from kerasrl.experiments.exporting.writing import destination, export

__all__ = ["destination", "export"]
