"""What can be set, and where shipped files are. Nothing here imports TensorFlow."""
