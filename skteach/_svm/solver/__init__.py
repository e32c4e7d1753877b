"""Optimisation of the SVM dual problem, on plain arrays."""
