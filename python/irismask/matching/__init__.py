"""Scoring a segmentation by recognition: all pairs of many images."""
