"""The papers' experiments: their grid, and the report on its results."""
