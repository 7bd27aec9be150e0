"""Both papers' experiments as a grid of jobs: planning it, estimating its time, and running it."""
