"""Fixtures and Hypothesis settings shared by all tests."""

import numpy as np
import pytest
from hypothesis import settings
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from skteach._utils.sklearn_private import num_samples

settings.register_profile(
    "deterministic", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("deterministic")


@pytest.fixture(scope="session", autouse=True)
def limit_threads():
    """Limit BLAS and OpenMP to one thread, since idle threads busy-wait and slow other workers."""
    threadpool_limits(1)


@pytest.fixture(autouse=True)
def seed_global_generator():
    """Seed NumPy's global generator, so that tests with ``random_state=None`` are reproducible."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(scope="session")
def make_dataset():
    """Return a function that generates ``X_train, y_train, X_test, y_test`` for classification.

    The test set has 2,000 samples. Keyword arguments are passed to ``make_classification``.
    """

    def generate_dataset(n_samples=1500, n_classes=2, n_features=8, **params):
        params = {"n_informative": 5, "class_sep": 1.5, "random_state": 0} | params
        X, y = make_classification(n_samples + 2000, n_features, n_classes=n_classes, **params)
        return X[:n_samples], y[:n_samples], X[n_samples:], y[n_samples:]

    return generate_dataset


@pytest.fixture
def disable_newton_steps(monkeypatch):
    """Disable the SVM solver's Newton steps, so that it does not converge on unscaled features."""
    monkeypatch.setattr("skteach._svm.solver.block._run_newton_steps", lambda *_: (0, False))


@pytest.fixture
def spy_class():
    """Return a classifier wrapper class that records the calls to all of its instances."""

    class Spy(ClassifierMixin, BaseEstimator):
        fits = []  # (X, y, params) of each call to fit.
        probes = []  # The number of samples in each call to predict.

        def __init__(self, estimator):
            self.estimator = estimator

        def fit(self, X, y, **params):
            self.fits.append((X, y, params))
            self.model_ = clone(self.estimator).fit(X, y)
            self.classes_ = self.model_.classes_
            return self

        def predict(self, X):
            self.probes.append(num_samples(X))
            return self.model_.predict(X)

    return Spy


@pytest.fixture(scope="session")
def assert_mean_above():
    """Return a function that asserts that a mean is at least 3 standard errors above a bound."""

    def assert_lower_bound(values, bound):
        mean, standard_error = np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))
        assert mean - 3 * standard_error >= bound, f"{mean=:.4f}, {standard_error=:.4f}, {bound=}"
        return True

    return assert_lower_bound
