"""Measure how well a model speaks. Needs the `torch` extra."""
