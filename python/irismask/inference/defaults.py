"""Names that the Python API and the command line share. This file imports nothing, so `--help` stays quick."""

DEFAULT_MODEL = "lite"
MOST_SAMPLES = 1000
NONE = "none"
"""Turns off what a recipe or a run would bring by itself: first weights, or a detector."""
