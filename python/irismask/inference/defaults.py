"""Defaults that the Python API and the command line share. This file imports nothing, so `--help` stays quick."""

DEFAULT_MODEL = "bayesian_basic"
DEFAULT_SAMPLES = 8
