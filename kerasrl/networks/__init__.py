"""Keras models from stock layers, and running them without TensorFlow."""
