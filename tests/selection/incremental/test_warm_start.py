"""``fit`` with ``warm_start=True``."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from selection_assertions import assert_rounds_match_history
from selection_runs import count_fitted_samples
from skteach import TeachingSetSelector


def test_warm_start_costs_under_one_third_and_stays_within_tol(
    make_dataset, spy_class, assert_mean_above
):
    cost_ratios, score_differences = [], []
    for seed in range(8):
        X, y, *test_set = make_dataset(5500, n_features=12, class_sep=1, random_state=seed)
        selector = TeachingSetSelector(spy_class(LogisticRegression()), tol=0.02, warm_start=True)
        selector.set_params(random_state=seed).fit(X[:5000], y[:5000])
        previous_indices = selector.sample_indices_
        costs = []
        for model in (selector, clone(selector)):
            spy_class.fits.clear()
            spy_class.probes.clear()
            model.fit(X, y)
            costs.append(sum(count_fitted_samples(spy_class)) + sum(spy_class.probes))
        cost_ratios.append(costs[0] / costs[1])
        full_score = LogisticRegression().fit(X, y).score(*test_set)
        score_differences.append(selector.score(*test_set) - full_score)
        prefix_size = len(previous_indices) // 2
        np.testing.assert_array_equal(
            selector.sample_indices_[:prefix_size], previous_indices[:prefix_size]
        )
        assert_rounds_match_history(selector)
    assert np.mean(cost_ratios) < 1 / 3 and assert_mean_above(score_differences, -0.02)


@pytest.mark.parametrize("new_label", [1, 2])
def test_warm_start_learns_appended_samples_from_new_distribution(new_label):
    X, y = make_moons(4000, noise=0.1, random_state=0)
    X_new, _ = make_blobs(400, centers=[(-1, 1.5)], cluster_std=0.1, random_state=0)
    selector = TeachingSetSelector(SVC(gamma=2), warm_start=True, random_state=0).fit(X, y)
    previous_indices = selector.sample_indices_
    assert (selector.predict(X_new) == 0).all()
    selector.fit(np.r_[X, X_new], np.r_[y, np.full(400, new_label)])
    assert np.mean(selector.predict(X_new) == new_label) > 0.9 and selector.score(X, y) > 0.98
    np.testing.assert_array_equal(
        selector.sample_indices_[: len(previous_indices)], previous_indices
    )
    assert len(selector.sample_indices_) < 400


@pytest.mark.parametrize("new_params", [{"tol": 0.01}, {"estimator__C": 100}, {"max_samples": 12}])
def test_warm_start_applies_changed_parameters(new_params):
    X, y = make_moons(4000, noise=0.15, random_state=0)
    selector = TeachingSetSelector(SVC(C=0.1), tol=0.1, warm_start=True, random_state=0).fit(X, y)
    previous_size, previous_target_score = len(selector.sample_indices_), selector.target_score_
    selector.set_params(**new_params).fit(X, y)
    assert (
        len(selector.sample_indices_) != previous_size
        or selector.target_score_ > previous_target_score
    )
    assert len(selector.sample_indices_) <= new_params.get("max_samples", len(X))
    assert selector.loss_estimate_ <= selector.tol or "max_samples" in new_params


def test_warm_start_with_larger_tol_removes_samples(make_dataset):
    X, y, *_ = make_dataset(1000)
    warm_selector = TeachingSetSelector(tol=1e-9, warm_start=True, random_state=0).fit(X, y)
    assert len(warm_selector.set_params(tol=0.1).fit(X, y).sample_indices_) < len(X) / 4


@pytest.mark.parametrize("subset", [slice(None, None, -1), slice(500), slice(1, None)])
def test_warm_start_on_different_samples_equals_cold_start(make_dataset, subset):
    X, y, *_ = make_dataset(1000)
    warm_selector = TeachingSetSelector(tol=0.05, warm_start=True, random_state=0).fit(X, y)
    cold_selector = clone(warm_selector).fit(X[subset], y[subset])
    np.testing.assert_array_equal(
        warm_selector.fit(X[subset], y[subset]).sample_indices_, cold_selector.sample_indices_
    )


def test_warm_start_recomputes_target_score_if_inputs_change(make_dataset):
    X, y, *test_set = make_dataset(3000)
    X_with_label, weights = np.c_[X[:, 1:], 9 * y], np.where(y, 20.0, 1.0)
    weak_reference, strong_reference = (FrozenEstimator(SVC(C=C).fit(*test_set)) for C in (0.01, 1))
    for first_args, new_params, second_args in [
        ((X_with_label, y), {}, (X, y)),
        ((X, y), {}, (X, y, weights)),
        ((X, y), {"reference": strong_reference}, (X, y)),
    ]:
        warm_selector = TeachingSetSelector(warm_start=True, random_state=0)
        warm_selector.set_params(reference=weak_reference if new_params else None)
        warm_selector.fit(*first_args).set_params(**new_params)
        expected = clone(warm_selector).fit(*second_args).target_score_
        assert warm_selector.fit(*second_args).target_score_ == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("params", [{"strategy": "set_cover"}, {"tol": 0}])
def test_warm_start_works_without_validation_set(params):
    X, y = make_moons(900, noise=0.1, random_state=0)
    selector = TeachingSetSelector(SVC(C=100), warm_start=True, random_state=0, **params)
    previous_indices = selector.fit(X[:600], y[:600]).sample_indices_
    np.testing.assert_array_equal(
        selector.fit(X, y).sample_indices_[: len(previous_indices)], previous_indices
    )
    assert selector.score(X, y) >= 0.99


def test_warm_started_solver_converges_in_fewer_iterations(make_dataset):
    X, y, X_test, _ = make_dataset(4400)
    warm_selector = TeachingSetSelector(strategy="support", warm_start=True).fit(X[:4000], y[:4000])
    cold_selector = clone(warm_selector).fit(X, y)
    expected = cold_selector.decision_function(X_test)
    np.testing.assert_allclose(
        warm_selector.fit(X, y).decision_function(X_test), expected, atol=0.01
    )
    assert warm_selector.estimator_.n_iter_ < cold_selector.estimator_.n_iter_
