"""Data generators and assertions that the tests of the iterative teachers share."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.linear_model import Ridge

from portable_estimators import make_logistic_regression


def assert_raises_without_change(estimator, message, call, error=ValueError):
    before = dict(vars(estimator))
    with pytest.raises(error, match=message):
        call()
    assert vars(estimator).keys() == before.keys()
    assert all(vars(estimator)[name] is value for name, value in before.items())


def make_reference_solver(estimator, n_samples):
    if is_classifier(estimator):
        return make_logistic_regression(estimator.alpha * n_samples)
    return Ridge(alpha=estimator.alpha * n_samples)


def fit_in_chunks(student, X, y, n_chunks):
    arguments = {"classes": np.unique(y)} if is_classifier(student) else {}
    for indices in np.array_split(np.arange(len(y)), n_chunks):
        student.partial_fit(X[indices], y[indices], **arguments)
        assert student.n_iter_ <= len(indices)
    return student


def make_drifting_stream(drift_type, seed, n_samples=2400, n_features=8):
    """Return X, and the noisy outputs of a linear model that changes over time."""
    rng = np.random.default_rng(seed)
    X, time = rng.normal(size=(n_samples, n_features)), np.arange(n_samples) / n_samples
    first, second = rng.normal(size=(2, n_features)) @ X.T * (8 / n_features) ** 0.5
    outputs = {
        "stationary": first,
        "flip": np.where(time < 0.5, first, -first),
        "abrupt": np.where(time < 0.53, first, second),
        "gradual": np.cos(2 * time) * first + np.sin(2 * time) * second,
        "recurring": np.where(time * 4 % 2 < 1, first, second),
    }[drift_type]
    return X, outputs + 0.5 * rng.normal(size=n_samples)


def make_three_classes(seed):
    settings = {"n_informative": 6, "n_classes": 3, "n_clusters_per_class": 1}
    return make_classification(2400, 10, random_state=seed, **settings)
