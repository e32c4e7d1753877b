"""An ``SVR`` that holds the solver's solution, against the KKT conditions and ``SVR.fit``."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.svm import SVR

from svm_helpers import compute_gram, compute_kkt_violation, fit_with_solver


@pytest.mark.parametrize(
    "svr", [SVR(gamma=0.5), SVR(gamma=2, C=20, epsilon=0), SVR(gamma=1, C=0.01)]
)
def test_svr_satisfies_kkt_conditions_of_two_variable_form(svr, force_working_sets):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=900)
    fitted, coef = fit_with_solver(svr, X, y), np.zeros(900)
    coef[fitted.support_] = fitted.dual_coef_[0]
    targets, bounds = np.r_[y - svr.epsilon, y + svr.epsilon], np.repeat([[0, -1], [1, 0]], 900, 1)
    K, doubled = (
        compute_gram(svr, np.vstack([X, X]), svr.gamma),
        np.r_[coef.clip(0), coef.clip(max=0)],
    )
    assert compute_kkt_violation(K, doubled, targets, *svr.C * bounds) <= svr.tol * (1 + 1e-4)
    np.testing.assert_allclose(fitted.predict(X), clone(svr).fit(X, y).predict(X), atol=0.01)
