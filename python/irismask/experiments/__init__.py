"""Training, evaluation and scoring."""
