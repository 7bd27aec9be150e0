"""Scores of a model or of masks."""
