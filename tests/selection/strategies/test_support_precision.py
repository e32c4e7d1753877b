"""``strategy="support"`` on features with a large offset, where libsvm loses precision."""

import warnings
from functools import cache

import numpy as np
import pytest
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._selection.learners.svm import SVMLearner
from skteach._selection.pool import TrainingSet
from skteach._svm.conversion.problem import SVMProblem


class CustomSVC(SVC):
    """A subclass, which the selector must fit with its own ``fit`` method."""


@pytest.fixture(scope="module")
def get_reference_problem(make_dataset):
    """Return a cached function that gives `X`, `y` and a linear SVC's decision values on `X`."""

    @cache
    def solve_problem(n_samples):
        X, y, *_ = make_dataset(n_samples, flip_y=0.05)
        return X, y, SVC(kernel="linear", tol=1e-6).fit(X, y).decision_function(X)

    return solve_problem


def find_nonconverging_subset(X, y, subsets):
    """Return the first of `subsets` on which libsvm reaches `max_iter`, or skip the test."""
    with warnings.catch_warnings(action="ignore"):
        for indices in subsets:
            if SVC(kernel="linear", max_iter=10**5).fit(X[indices], y[indices]).fit_status_:
                return indices
    pytest.skip("This build of libsvm converges on every subset.")


@pytest.mark.parametrize("n_samples, offset", [(300, 1e3), (300, 1e4), (2500, 1e2), (2500, 1e4)])
def test_uncentered_features_give_optimal_solution(get_reference_problem, n_samples, offset):
    X, y, expected = get_reference_problem(n_samples)
    selector = TeachingSetSelector(SVC(kernel="linear"), strategy="support").fit(X + offset, y)
    np.testing.assert_allclose(selector.decision_function(X + offset), expected, atol=0.02)


def test_solution_is_stored_if_libsvm_cycles_on_two_samples(get_reference_problem):
    X, y, expected = get_reference_problem(2500)
    pairs = ([0, index] for index in np.flatnonzero(y != y[0]))
    _, last_index = find_nonconverging_subset(X + 1e4, y, pairs)
    order = np.r_[:last_index, last_index + 1 : len(X), last_index]
    learner = SVMLearner(SVC(kernel="linear"), n_jobs=1)
    model = learner.fit(TrainingSet(X[order] + 1e4, y[order], {}), final=True)
    np.testing.assert_allclose(model.decision_function(X + 1e4), expected, atol=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("use_selector", [False, True])
def test_small_problem_falls_back_to_builtin_solver_if_libsvm_cycles(make_dataset, use_selector):
    X, y, *_ = make_dataset(1000, flip_y=0.05)
    subset = find_nonconverging_subset(X + 1e4, y, map(slice, range(20, len(X))))
    X, y, svc = X[subset], y[subset], SVC(kernel="linear")
    if use_selector:
        model = TeachingSetSelector(svc, strategy="support").fit(X + 1e4, y)
    else:
        model = SVMLearner(svc, n_jobs=1).fit(TrainingSet(X + 1e4, y, {}), final=True)
    expected = SVC(kernel="linear", tol=1e-6).fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.decision_function(X + 1e4), expected, atol=0.02)


def test_suboptimal_subclass_fit_is_rejected(make_dataset):
    X, y, *_ = make_dataset(150)
    selector = TeachingSetSelector(CustomSVC(kernel="linear"), strategy="support")
    with pytest.raises(ValueError, match="SVC does not reproduce the predictions.* scale them"):
        selector.set_params(estimator__max_iter=10**6).fit(X + 1e5, y)


def test_prediction_rounding_error_does_not_trigger_libsvm_fallback(make_dataset, monkeypatch):
    monkeypatch.delattr(SVMProblem, "fit_natively")
    X, y, *_ = make_dataset(2500, flip_y=0.05)
    selector = TeachingSetSelector(SVC(kernel="linear"), strategy="support").fit(X + 3e5, y)
    assert np.mean(selector.predict(X + 3e5) == SVC(kernel="linear").fit(X, y).predict(X)) > 0.99
