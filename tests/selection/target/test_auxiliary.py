"""The auxiliary model: gradient-boosted trees that smooth the target's margins."""

import time

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier

from selection_datasets import make_noisy_dataset
from selection_runs import (
    compute_score_differences,
    compute_selected_fractions,
    fit_over_seeds,
    fit_selector,
)
from skteach._selection.target.auxiliary import AuxiliaryLearner


def disable_auxiliary_model(monkeypatch):
    """Lower the auxiliary model's maximum number of features, so that it is never fitted."""
    monkeypatch.setattr("skteach._selection.target.auxiliary.MAX_FEATURES", 1)


@pytest.mark.slow
def test_auxiliary_model_halves_teaching_set_of_nearest_neighbors(monkeypatch, assert_mean_above):
    X, y = make_classification(
        14_000, 10, n_informative=4, flip_y=0.1, class_sep=0.7, random_state=1
    )
    X, y, *test_set = X[:8000], y[:8000], X[8000:], y[8000:]
    learner = KNeighborsClassifier(algorithm="brute")
    selectors = fit_over_seeds(learner, X, y)
    differences = compute_score_differences(selectors, learner.fit(X, y), "accuracy", *test_set)
    assert assert_mean_above(differences, -0.015)
    disable_auxiliary_model(monkeypatch)
    baseline_fractions = compute_selected_fractions(fit_over_seeds(learner, X, y, 5), X)
    assert np.median(compute_selected_fractions(selectors, X)) < np.median(baseline_fractions) / 2


def test_auxiliary_model_worse_than_learner_is_ignored(monkeypatch):
    (X, y), learner = make_noisy_dataset(3000, 0), KNeighborsClassifier(25)
    disable_auxiliary_model(monkeypatch)
    expected = fit_selector(learner, X, y).sample_indices_
    monkeypatch.undo()
    original_fit = AuxiliaryLearner.fit

    def fit_inverted_labels(self, data):
        return original_fit(self, data._replace(y=1 - data.y))

    monkeypatch.setattr(AuxiliaryLearner, "fit", fit_inverted_labels)
    np.testing.assert_array_equal(fit_selector(learner, X, y).sample_indices_, expected)


def test_auxiliary_model_is_skipped_if_it_would_exceed_max_time(monkeypatch):
    clock, original_fit = [0.0], AuxiliaryLearner.fit
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def fit_and_advance_clock(self, data):
        model = original_fit(self, data)
        clock[0] += model[1].n_iter_  # One second per tree.
        return model

    monkeypatch.setattr(AuxiliaryLearner, "fit", fit_and_advance_clock)
    X, y = make_noisy_dataset(3000, 0)
    selector = fit_selector(KNeighborsClassifier(), X, y, max_time=10)
    assert clock == [1] and selector.stop_reason_ != "max_time"


def test_auxiliary_model_accepts_infinite_feature_values():
    X, y = make_noisy_dataset(1500, 0)
    X[::50, 1] = np.inf
    learner = LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1)
    assert all(selector.score(X, y) > 0.65 for selector in fit_over_seeds(learner, X, y, 2))
