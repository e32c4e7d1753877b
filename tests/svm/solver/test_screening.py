"""Screening gives the solution of solving each pair."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from skteach._svm.conversion.factory import make_problem
from skteach._svm.solver.screening import ScreeningSolver


@pytest.mark.parametrize(
    "svc, cluster_std, offset, is_screened",
    [
        (SVC(), 0.5, 0, True),
        (SVC(kernel="linear"), 0.7, 1e4, True),
        (SVC(kernel="poly", C=10), 0.5, 0, True),
        (SVC(), 8, 0, False),
        (SVC(C=1e-3), 0.5, 0, False),
    ],
)
def test_screening_matches_solving_each_pair(monkeypatch, svc, cluster_std, offset, is_screened):
    X, y = make_blobs([700] * 6 + [1, 20], 8, cluster_std=cluster_std, random_state=0)
    problem, outcomes, screen = make_problem(svc, X + offset, y, {}), [], ScreeningSolver._screen
    monkeypatch.setattr(
        ScreeningSolver, "_screen", lambda self: outcomes.append(screen(self)) or outcomes[-1]
    )
    actual = problem.solve()
    monkeypatch.setattr(ScreeningSolver, "_screen", lambda _: False)
    expected = problem.solve()
    assert outcomes == [is_screened] and actual.converged
    np.testing.assert_allclose(actual.margins, expected.margins, atol=0.01)
    assert (actual.margins[~actual.is_essential] >= 1 - svc.tol).all()
