"""From recordings to a trained model file. Needs the `torch` extra."""
