"""Support vector indices across subproblems."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.svm import SVC, SVR

from skteach._svm.conversion.factory import make_problem


@pytest.mark.parametrize("svm", [SVC(gamma=1), SVR(gamma=1)])
def test_support_indexes_original_data(svm):
    X, y = make_moons(300, noise=0.2, random_state=0)
    problem = make_problem(svm, X, y, {})
    subproblem = problem.select_samples(np.arange(1, 300, 2))
    solution = subproblem.solve()
    np.testing.assert_array_equal(X[solution.model.support], solution.model.vectors)

    estimator = subproblem.to_estimator(solution)
    np.testing.assert_array_equal(subproblem.X[estimator.support_], estimator.support_vectors_)
    start = problem.read_warm_start(estimator, subproblem.indices, n_classes=2)
    np.testing.assert_array_equal(X[start.support], start.vectors)
    disjoint = problem.select_samples(np.arange(0, 300, 2))
    assert disjoint.read_warm_start(estimator, subproblem.indices, n_classes=2) is None
