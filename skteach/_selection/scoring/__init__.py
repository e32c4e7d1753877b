"""Scores of a model on samples of the pool, with standard errors."""
