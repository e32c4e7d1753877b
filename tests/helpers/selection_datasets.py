"""Synthetic datasets that several test modules of ``tests/selection`` use."""

import numpy as np
from sklearn.datasets import make_classification, make_friedman1


def make_regression_dataset(n_samples, seed=0):
    """Return ``X_train, y_train, X_test, y_test`` with standardized `y` and 3,000 test samples."""
    X, y = make_friedman1(n_samples + 3000, n_features=5, noise=1, random_state=seed)
    y = (y - y.mean()) / y.std()
    return X[:n_samples], y[:n_samples], X[n_samples:], y[n_samples:]


def make_clustered_dataset(seed):
    """Return ``(X_train, y_train), (X_test, y_test)`` with 26,000 and 10,000 samples."""
    X, y = make_classification(
        36_000, 12, n_informative=9, n_clusters_per_class=3, random_state=seed
    )
    return (X[:26_000], y[:26_000]), (X[26_000:], y[26_000:])


def make_noisy_dataset(n_samples, seed):
    """Return `X` with six features, and noisy binary labels that depend only on the first."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, 6))
    return X, (X[:, 0] + 0.7 * rng.logistic(size=n_samples) > 0).astype(int)
