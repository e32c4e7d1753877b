"""The generators of random classification data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest
from sklearn.svm import SVC

from skteach.datasets import (
    make_half_spheres,
    make_mixtures,
    make_two_gaussians,
)


@pytest.mark.parametrize("n_components", [1, 3])
def test_mixture_classes_alternate_on_unit_circle(n_components):
    X, y = make_mixtures(60, n_components=n_components, noise=0, random_state=0)
    assert_allclose(np.linalg.norm(X, axis=1), 1)
    _, first = np.unique(np.arctan2(X[:, 1], X[:, 0]), return_index=True)
    assert len(first) == 2 * n_components
    assert np.diff(y[first]).all()
    assert y.mean() == 0.5


def test_mixtures_require_quadratic_boundary_and_overlap_with_noise():
    def compute_accuracy(degree, noise):
        X, y = make_mixtures(400, noise=noise, random_state=0)
        return SVC(kernel="poly", degree=degree, coef0=1).fit(X, y).score(X, y)

    assert compute_accuracy(2, 0.15) == 1
    assert compute_accuracy(1, 0.15) < 0.8
    assert compute_accuracy(2, 0.5) < 0.95


def test_mixtures_depend_on_random_state():
    first, repeated, other = (make_mixtures(20, random_state=seed)[0] for seed in (0, 0, 1))
    assert_array_equal(first, repeated)
    assert (first != other).all()


@pytest.mark.parametrize(
    ("name", "value"), [("n_samples", 3), ("n_components", 0), ("noise", -1), ("noise", np.nan)]
)
def test_invalid_mixtures_parameter_raises(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        make_mixtures(**{name: value})


def test_two_gaussians_have_opposite_means_and_unit_covariance():
    X, y = make_two_gaussians(10_000, 3, mean=2, random_state=0)
    for label, mean in enumerate([-2, 2]):
        assert_allclose(X[y == label].mean(axis=0), mean, atol=0.05)
        assert_allclose(np.cov(X[y == label].T), np.eye(3), atol=0.06)


def test_half_spheres_are_uniform_on_unit_circle():
    X, y = make_half_spheres(random_state=0)
    angles = np.arctan2(X[:, 1], X[:, 0])
    assert_allclose(np.linalg.norm(X, axis=1), 1)
    assert_array_equal(y, angles > 0)
    assert kstest(angles, "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01


@pytest.mark.parametrize("make_data", [make_half_spheres, make_two_gaussians])
def test_data_is_balanced_and_reproducible_and_n_features_is_validated(make_data):
    X, y = make_data(50, random_state=1)
    assert y.sum() == 25
    assert_array_equal(X, make_data(50, random_state=1)[0])
    with pytest.raises(ValueError, match="n_features"):
        make_data(50, 0)


@pytest.mark.parametrize("mean", [np.nan, np.inf])
def test_non_finite_mean_raises(mean):
    with pytest.raises(ValueError, match="mean"):
        make_two_gaussians(mean=mean)
