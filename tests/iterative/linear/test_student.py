"""The student's incremental updates, compared with direct computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from skteach._iterative.linear.features import Features
from skteach._iterative.linear.losses import SquaredErrorLoss
from skteach._iterative.linear.problem import Problem
from skteach._iterative.linear.student import RECOMPUTE_INTERVAL, OutputTracker, Student


def test_tracked_outputs_match_recomputed_outputs():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(20, 3)), rng.normal(size=(2, 20))
    problem = Problem(Features(X, 1.0, 2**20), labels, None, SquaredErrorLoss(), 0.1, True)
    student = Student(problem, np.zeros((4, 2)), np.zeros((4, 2)), 0.05)
    tracker = OutputTracker(student, problem.features)
    for step, indices in enumerate(rng.integers(20, size=(2 * RECOMPUTE_INTERVAL, 2)), start=1):
        output_gradients = problem.compute_output_gradients(tracker.get_outputs(indices), indices)
        tracker.record_step(
            indices.tolist(), student.take_step(X, indices.tolist(), output_gradients)
        )
        error = np.abs(tracker.get_outputs(slice(None)) - student.compute_outputs(X)).max()
        assert error <= (1e-12 if step % RECOMPUTE_INTERVAL else 0)


@pytest.mark.parametrize(
    "settings", [{}, {"batch_size": 3, "n_candidates": 30}, {"alpha": 2.0}], ids=str
)
def test_sparse_student_matches_dense_student(loss_case, settings):
    make_estimator, X, y = loss_case
    X[np.abs(X) < 0.3] = 0
    first = make_estimator(max_iter=1, tol=0).fit(X, y)
    student = make_estimator(
        target=(first.target_coef_, first.target_intercept_), eta0=0.1, max_iter=150, tol=0
    )
    dense = dict(vars(student.set_params(**settings).fit(X, y)))
    student.fit(sparse.csr_array(X), y)
    assert_allclose(student.coef_, dense["coef_"], atol=1e-9)
    for key, values in student.history_.items():
        assert_allclose(values, dense["history_"][key], atol=1e-9)
