"""Adapters through which strategies fit and probe an estimator."""
