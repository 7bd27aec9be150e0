"""Segmenting many files into a folder."""
