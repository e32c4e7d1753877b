"""The target of a stationary stream."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from iterative_helpers import fit_in_chunks, make_drifting_stream
from skteach import OmniscientTeacherSGDRegressor


@pytest.mark.parametrize("n_chunks", [1, 5, 100])
def test_stream_target_approximates_fit_target(loss_case, n_chunks):
    make_estimator, X, y = loss_case
    batch_fitted = make_estimator(max_iter=1, tol=0).fit(X, y)
    streamed = fit_in_chunks(make_estimator(max_iter=1, tol=0), X, y, n_chunks)
    actual, expected = (
        np.ravel(X @ each.target_coef_.T + each.target_intercept_)
        for each in (streamed, batch_fitted)
    )
    assert np.corrcoef(actual, expected)[0, 1] > (
        0.9999 if batch_fitted.loss == "squared_error" else 0.96
    )
    # A stream smooths the hinge loss, which scales down all outputs by the same factor.
    assert batch_fitted.loss == "hinge" or 0.7 < actual.std() / expected.std() < 1.4


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_squared_error_target_matches_ridge(fit_intercept):
    X, y = make_drifting_stream("stationary", 0, n_samples=600)
    X, weights = X @ np.tri(8) + 3, np.random.default_rng(0).uniform(0.5, 2, 600)
    student = OmniscientTeacherSGDRegressor(
        alpha=0.1, fit_intercept=fit_intercept, tol=0, max_iter=1
    )
    for indices in np.split(np.arange(600), [100, 101, 103, 300]):
        student.partial_fit(X[indices], y[indices], weights[indices])
    exact = Ridge(alpha=60, fit_intercept=fit_intercept).fit(X, y, weights)
    assert_allclose(student.target_coef_, exact.coef_, atol=2e-3)


@pytest.mark.parametrize(("alpha", "scale"), [(0, 1), (1e-4, 1e4)])
def test_single_sample_first_chunk_needs_no_penalty(alpha, scale):
    X, y = make_drifting_stream("stationary", 0, n_samples=60)
    X *= scale
    student = fit_in_chunks(OmniscientTeacherSGDRegressor(alpha=alpha), X, y, len(y))
    assert_allclose(scale * student.target_coef_, scale * Ridge(0).fit(X, y).coef_, atol=0.05)
