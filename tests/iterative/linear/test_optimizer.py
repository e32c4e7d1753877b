"""The default target, compared with scikit-learn's solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from portable_estimators import make_logistic_regression
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor

ALPHA, N_SAMPLES = 0.01, 200
C = 1 / (ALPHA * N_SAMPLES)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("max_features", [0, 1024], ids=["diagonal", "full"])
@pytest.mark.parametrize(
    ("student", "n_classes", "solver", "atol"),
    [
        (OmniscientTeacherSGD(alpha=ALPHA), 2, make_logistic_regression(1 / C, tol=1e-10), 1e-3),
        (OmniscientTeacherSGD(alpha=ALPHA), 3, make_logistic_regression(1 / C, tol=1e-10), 1e-3),
        (OmniscientTeacherSGD("hinge", alpha=ALPHA), 2, SVC(kernel="linear", C=C, tol=1e-6), 1e-2),
        (OmniscientTeacherSGDRegressor(alpha=ALPHA), 0, Ridge(alpha=1 / C), 1e-4),
        (
            OmniscientTeacherSGDRegressor(alpha=ALPHA, fit_intercept=False),
            0,
            Ridge(alpha=1 / C, fit_intercept=False),
            1e-4,
        ),
        (
            OmniscientTeacherSGDRegressor("absolute_error", alpha=0),
            0,
            QuantileRegressor(alpha=0),
            1e-2,
        ),
    ],
)
def test_target_minimizes_objective(
    student, n_classes, solver, atol, max_features, container, make_dataset, monkeypatch
):
    monkeypatch.setattr(
        "skteach._iterative.linear.optimizer.MAX_FULL_HESSIAN_FEATURES", max_features
    )
    X, y = make_dataset(n_classes, N_SAMPLES)
    X = np.c_[X * [1, 1, 1, 1, 5, 0.5] + 0.5, np.zeros(N_SAMPLES)]
    weights = np.random.default_rng(0).uniform(0.5, 3, N_SAMPLES)
    student.set_params(max_iter=1, tol=0).fit(container(X), y, sample_weight=weights)
    solver.fit(X, y, sample_weight=weights)
    assert np.abs(solver.coef_).max() > 0.1
    assert_allclose(student.target_coef_, solver.coef_, atol=atol)
    assert_allclose(student.target_intercept_, solver.intercept_, atol=atol)


def test_unpenalized_target_is_minimum_norm_solution(make_dataset):
    X, y = make_dataset(0, n_samples=10, n_features=30)
    student = OmniscientTeacherSGDRegressor(alpha=0, fit_intercept=False, max_iter=1, tol=0)
    X = X + np.random.default_rng(0).normal(size=X.shape)
    assert_allclose(student.fit(X, y).target_coef_, np.linalg.pinv(X) @ y, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_constant_hinge_outputs_use_smoothed_solution(monkeypatch):
    gains = []
    for seed in range(3):
        # With nine clusters in two dimensions, no line separates an inner one from the rest.
        X, y = make_blobs(450, centers=9, random_state=seed)
        X = scale(X)
        student = OmniscientTeacherSGD("hinge").fit(X, y)
        with monkeypatch.context() as patch:
            patch.setattr("skteach._iterative.linear.optimizer.CONSTANT_OUTPUT_RATIO", 0)
            exact = OmniscientTeacherSGD("hinge").fit(X, y)
        norms = np.linalg.norm(exact.target_coef_, axis=1)
        assert (norms < 0.01).sum() >= 2
        assert_allclose(student.target_coef_[norms > 1], exact.target_coef_[norms > 1])
        gains.append(student.score(X, y) - exact.score(X, y))
    assert np.mean(gains) > 0.05


def test_strongly_penalized_hinge_outputs_are_exact(make_dataset):
    X, y = make_dataset(3, N_SAMPLES)
    student = OmniscientTeacherSGD("hinge", alpha=1, max_iter=1, tol=0)
    for label, coef in enumerate(student.fit(X, y).target_coef_):
        assert_allclose(coef, student.fit(X, y == label).target_coef_[0], atol=1e-3)
