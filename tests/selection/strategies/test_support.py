"""``strategy="support"`` returns the SVM of all samples, fitted on its support vectors."""

import pickle
import threading
from contextlib import nullcontext

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSelector
from skteach._svm.solver.one_vs_one import OneVsOneSolver


def expect_probability_deprecation():
    return pytest.warns(FutureWarning, match="`probability` parameter was deprecated")


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "svc",
    [
        SVC(),
        SVC(kernel="linear", C=0.1),
        SVC(kernel="poly", degree=2, coef0=1, class_weight="balanced"),
        SVC(C=10, class_weight={0: 3}),
    ],
)
def test_svc_matches_fit_on_all_samples(make_dataset, svc, n_classes, convert):
    X, y, X_test, _ = make_dataset(2200, n_classes=n_classes, weights=[0.6, 0.25, 0.15][:n_classes])
    X, X_test = convert(X), convert(X_test)
    svc = clone(svc).set_params(decision_function_shape="ovo")
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    full_model = clone(svc).fit(X, y, sample_weight=weights)
    selector = TeachingSetSelector(svc, strategy="support", random_state=0)
    selector.fit(X, y, sample_weight=weights)
    assert selector.stop_reason_ == "certified"
    assert len(selector.sample_indices_) <= 1.05 * len(full_model.support_) < len(y)
    np.testing.assert_allclose(
        selector.decision_function(X_test),
        full_model.decision_function(X_test),
        atol=0.03,
        rtol=0.01,
    )


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "svr",
    [
        SVR(),
        SVR(C=30, epsilon=0),
        SVR(kernel="linear"),
        SVR(kernel="poly", degree=2),
        SVR(kernel="sigmoid", gamma=0.05),
        SVR(C=1e-4),
        SVR(epsilon=9),
    ],
    ids=repr,
)
def test_svr_matches_fit_on_all_samples(svr, convert):
    X, y, X_test, _ = make_regression_dataset(700)
    X, X_test, weights = convert(X + 0.5), convert(X_test + 0.5), np.arange(700) % 3
    model = TeachingSetRegressor(svr, strategy="support").fit(X, y + 50, weights)
    indices = np.flatnonzero(weights)
    full_model = clone(model.estimator_).fit(X[indices], y[indices] + 50, weights[indices])
    assert model.stop_reason_ == "certified" and type(model.estimator_) is SVR
    np.testing.assert_allclose(model.predict(X_test), full_model.predict(X_test), atol=0.02)
    np.testing.assert_allclose(model.predict(X_test), model.estimator_.predict(X_test))
    assert len(model.sample_indices_) <= 1.02 * len(full_model.support_) + 2


def test_intercept_matches_when_all_dual_coefficients_are_at_bound():
    X = np.r_[-np.linspace(0.1, 1, 20), -30, np.linspace(0.4, 2, 20), 20, 25][:, None]
    y = X[:, 0] > 0
    svc = SVC(kernel="linear", C=0.003)
    full_model = clone(svc).fit(X, y)
    assert np.allclose(np.abs(full_model.dual_coef_), 0.003)
    selector = TeachingSetSelector(svc, strategy="support", random_state=0).fit(X, y)
    np.testing.assert_allclose(
        selector.decision_function(X), full_model.decision_function(X), atol=1e-6
    )


def test_solution_is_stored_in_plain_svc_without_refit(make_dataset, monkeypatch):
    fit_sizes, original_fit = [], SVC.fit

    def record_fit(self, X, y, **params):
        fit_sizes.append(len(y))
        return original_fit(self, X, y)

    monkeypatch.setattr(SVC, "fit", record_fit)
    X, y, X_test, _ = make_dataset(4000, n_classes=3)
    selector = TeachingSetSelector(SVC(), strategy="support").fit(X, y)
    assert set(fit_sizes) == {2}
    serialized = pickle.dumps(selector.estimator_)
    assert type(selector.estimator_) is SVC and b"skteach" not in serialized
    model = pickle.loads(serialized)
    np.testing.assert_array_equal(model.predict(X_test), selector.predict(X_test))
    np.testing.assert_array_equal(
        X[selector.sample_indices_][model.support_], model.support_vectors_
    )
    assert (selector.loss_estimate_, selector.loss_std_) == (0, 0)


def test_solution_is_stored_in_plain_svr_without_refit(monkeypatch):
    X, y, X_test, _ = make_regression_dataset(2500)
    expected, fit_sizes, original_fit = SVR().fit(X, y), [], SVR.fit

    def record_fit(self, X, y):
        fit_sizes.append(len(y))
        return original_fit(self, X, y)

    monkeypatch.setattr(SVR, "fit", record_fit)
    model = TeachingSetRegressor(strategy="support").fit(X, y)
    svr = model.estimator_
    assert fit_sizes == [2]
    np.testing.assert_allclose(svr.predict(X_test), expected.predict(X_test), atol=0.005)
    np.testing.assert_array_equal(X[model.sample_indices_][svr.support_], svr.support_vectors_)
    assert svr.n_support_ == len(svr.support_) == svr.dual_coef_.shape[1]


@pytest.mark.parametrize("svc", [SVC(), SVC(kernel="linear", C=30), SVC(kernel="sigmoid")])
def test_small_problem_matches_libsvm_solution(make_dataset, svc):
    X, y, X_test, _ = make_dataset(300, n_classes=3)
    selector = TeachingSetSelector(svc, strategy="support").fit(X + 5, y)
    expected = clone(svc).fit(X + 5, y).decision_function(X_test)
    np.testing.assert_allclose(selector.decision_function(X_test), expected, atol=1e-6)


def test_svc_probabilities_are_corrected_for_selection_bias(make_dataset):
    X, y, X_test, y_test = make_dataset(800, class_sep=0.8)
    svc = SVC(probability=True, random_state=0)
    models = TeachingSetSelector(svc, strategy="support", random_state=0), svc
    for model in models:
        with expect_probability_deprecation():
            model.fit(X, y)
    selector_loss, full_loss = (log_loss(y_test, model.predict_proba(X_test)) for model in models)
    assert selector_loss < 1.15 * full_loss


def test_class_with_zero_weight_is_excluded(make_dataset):
    X, y, X_test, _ = make_dataset(600, n_classes=3)
    selector = TeachingSetSelector(SVC(gamma=0.1), strategy="support").fit(X, y, y != 1)
    expected = SVC(gamma=0.1).fit(X[y != 1], y[y != 1]).predict(X_test)
    np.testing.assert_array_equal(selector.predict(X_test), expected)


@pytest.mark.parametrize("n_samples", [500, 2500])
def test_pipeline_transformers_are_fitted_on_all_samples(make_dataset, n_samples):
    X, y, X_test, _ = make_dataset(n_samples)
    learner, X_input = make_pipeline(StandardScaler(copy=False), make_pipeline(SVC())), 5 * X + 9
    weights = {"pipeline__svc__sample_weight": np.where(np.arange(len(y)) % 9, 1.0 + y, 0)}
    selector = TeachingSetSelector(learner, strategy="support")
    clone(selector).fit_resample(X_input, y, pipeline__svc__sample_weight=1.0 + y)
    selector.fit(X_input, y, **weights)
    np.testing.assert_array_equal(X_input, 5 * X + 9)
    assert selector.estimator_[0].n_samples_seen_ == len(X) > 2 * len(selector.sample_indices_)
    expected = learner.fit(X_input, y, **weights).decision_function(5 * X_test + 9)
    np.testing.assert_allclose(selector.decision_function(5 * X_test + 9), expected, atol=0.02)


def test_svc_subclass_is_refitted_and_checked_against_solution(make_dataset):
    class UnmodifiedSVC(SVC):
        pass

    class InvertedSVC(SVC):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, 1 - y)

    X, y, X_test, _ = make_dataset()
    selector = TeachingSetSelector(UnmodifiedSVC(), strategy="support").fit(X, y)
    assert type(selector.estimator_) is UnmodifiedSVC
    assert np.mean(selector.predict(X_test) == SVC().fit(X, y).predict(X_test)) > 0.998
    with pytest.raises(ValueError, match="InvertedSVC does not reproduce the predictions"):
        TeachingSetSelector(InvertedSVC(), strategy="support").fit(X, y)


@pytest.mark.parametrize("max_iter", [1, 3])
def test_run_stopped_by_max_iter_is_no_worse_than_random_subset(
    make_dataset, max_iter, assert_mean_above
):
    score_differences = []
    for seed in range(8):
        X, y, X_test, y_test = make_dataset(5000, flip_y=0.2, random_state=seed)
        selector = TeachingSetSelector(strategy="support", max_iter=max_iter, random_state=seed)
        with pytest.warns(ConvergenceWarning, match="max_iter"):
            n_selected = len(selector.fit(X, y).sample_indices_)
        random_subset_model = SVC().fit(X[:n_selected], y[:n_selected])
        baseline_score = random_subset_model.score(X_test, y_test)
        score_differences.append(selector.score(X_test, y_test) - baseline_score)
    assert assert_mean_above(score_differences, -0.02)


def test_unreached_max_time_does_not_change_solution(make_dataset):
    X, y, X_test, _ = make_dataset(2500, n_classes=3)
    svc = SVC(decision_function_shape="ovo")
    unlimited, limited = (
        TeachingSetSelector(svc, strategy="support", max_time=limit).fit(X, y)
        for limit in (None, 999)
    )
    assert limited.stop_reason_ == "certified" and limited.n_iter_ > unlimited.n_iter_ == 1
    np.testing.assert_allclose(
        *(model.decision_function(X_test) for model in (unlimited, limited)), atol=0.02
    )


@pytest.mark.filterwarnings("ignore:Solver terminated early")
@pytest.mark.parametrize("svc_params", [{}, {"probability": True}])
@pytest.mark.parametrize("strategy", ["support", "adaptive", "set_cover"])
def test_max_time_stops_nonconverging_solver_and_reports_unscaled_feature(
    make_dataset, disable_newton_steps, strategy, svc_params
):
    X, y, *_ = make_dataset(3000, flip_y=0.2)
    X[:, 3] = 1e5 * X[:, 3] + 1e7
    selector = TeachingSetSelector(
        SVC(kernel="linear", **svc_params), strategy=strategy, max_time=0.2
    )
    with (
        expect_probability_deprecation() if svc_params else nullcontext(),
        pytest.warns(ConvergenceWarning, match="Column 3 .* scale them"),
    ):
        assert selector.fit(X, y).stop_reason_ == "max_time"
    assert set(selector.predict(X)) <= {0, 1}


def test_keyboard_interrupt_in_one_class_pair_stops_other_pairs(
    make_dataset, disable_newton_steps, monkeypatch
):
    original_solve = OneVsOneSolver._solve_pair

    def solve_or_interrupt(self, pair):
        if 0 not in pair:
            raise KeyboardInterrupt
        original_solve(self, pair)  # Does not converge, so only the interrupt can stop it.

    monkeypatch.setattr(OneVsOneSolver, "_solve_pair", solve_or_interrupt)
    X, y, *_ = make_dataset(3000, n_classes=3, flip_y=0.4)
    n_threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        TeachingSetSelector(SVC(kernel="linear"), strategy="support", n_jobs=3).fit(1e4 * X, y)
    assert threading.active_count() <= n_threads
