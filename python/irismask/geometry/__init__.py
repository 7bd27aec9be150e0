"""Circles and boundaries of the iris, and what recognition computes from them."""
