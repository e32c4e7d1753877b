"""The division of class pairs between libsvm, `SmallClassSolver` and `solve_dual`."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_classification
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._svm.conversion.factory import make_problem
from skteach._svm.solver.one_vs_one import OneVsOneSolver
from svm_helpers import CONVERTERS, fit_with_solver


def test_solver_finishes_pair_of_small_classes_after_step_limit(force_working_sets, monkeypatch):
    monkeypatch.setattr("skteach._svm.solver.one_vs_one.SMO_STEPS_PER_SAMPLE", 1)
    X, y = make_blobs([45] * 3, 2, cluster_std=6, random_state=0)
    svc = SVC(C=300, tol=1e-5, decision_function_shape="ovo")
    model = fit_with_solver(svc, X, y)
    assert model.n_iter_.max() > 200
    np.testing.assert_allclose(
        model.decision_function(X), svc.fit(X, y).decision_function(X), atol=0.01
    )


@pytest.mark.parametrize("convert", CONVERTERS)
@pytest.mark.parametrize(
    "svc",
    [SVC(C=10), SVC(kernel="linear", C=0.1), SVC(kernel="poly", degree=2, C=0.1), SVC(C=1e-3)],
)
def test_small_classes_match_libsvm(force_working_sets, monkeypatch, svc, convert):
    monkeypatch.delattr(OneVsOneSolver, "_build_pair_problem")
    X, y = make_blobs([1, 2, 31, 32, 33, 50, 7, 45], 3, cluster_std=4, random_state=0)
    X, weights = convert(X / 5), 1.0 + np.arange(len(y)) % 3
    svc = clone(svc).set_params(decision_function_shape="ovo", gamma=0.5, tol=1e-5)
    actual = fit_with_solver(svc, X, y, weights).decision_function(X)
    np.testing.assert_allclose(actual, svc.fit(X, y, weights).decision_function(X), atol=2e-3)


@pytest.mark.parametrize("start_C", [0.01, 1, 100])
def test_small_classes_accept_any_warm_start(force_working_sets, start_C):
    X, y = make_blobs([45] * 4, 2, cluster_std=4, random_state=0)
    start = make_problem(SVC(C=start_C), X, y, {}).solve().model
    problem = make_problem(SVC(tol=1e-5), X, y, {})
    np.testing.assert_allclose(
        problem.solve(start=start).margins, problem.solve().margins, atol=1e-3
    )


def test_ill_conditioned_small_problem_leaves_libsvm_early(monkeypatch):
    step_counts, original_fit = [], SVC.fit

    def record_fit(self, *args, **params):
        step_counts.append(original_fit(self, *args, **params).n_iter_.sum())
        return self

    monkeypatch.setattr(SVC, "fit", record_fit)
    X, y = make_classification(300, flip_y=0.3, random_state=1)
    selector = TeachingSetSelector(SVC(kernel="linear", C=1e4), strategy="support").fit(X, y)
    assert selector.stop_reason_ == "certified" and max(step_counts) <= 300_000


@pytest.mark.parametrize("seed", range(4))
def test_intercept_equals_libsvms_if_no_coefficient_is_free(seed):
    # Every sample has a copy with the other label, so every coefficient ends at its bound.
    X, y = make_classification(1100, n_features=8, random_state=seed)
    X, y = np.r_[X, X], np.r_[y, 1 - y]
    selector = TeachingSetSelector(SVC(), strategy="support", calibrate=False).fit(X, y)
    assert selector.intercept_ == pytest.approx(SVC().fit(X, y).intercept_, abs=0.01)


@pytest.mark.parametrize("kernel, n_classes", [("rbf", 2), ("rbf", 12), ("linear", 5)])
def test_intercepts_equal_libsvms_with_balanced_weights_and_small_C(kernel, n_classes):
    sizes = np.random.default_rng(0).multinomial(
        2300, np.arange(1, n_classes + 1) / sum(range(n_classes + 1))
    )
    X, y = make_blobs(sizes, 4, cluster_std=8, random_state=0)
    svc = SVC(kernel=kernel, C=1e-3 if kernel == "rbf" else 1e-6, class_weight="balanced")
    selector = TeachingSetSelector(svc, strategy="support", calibrate=False).fit(X + 20, y)
    np.testing.assert_allclose(selector.intercept_, svc.fit(X + 20, y).intercept_, atol=1e-4)
