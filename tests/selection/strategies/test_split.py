"""The split of the pool into training samples and a validation set."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from selection_runs import compute_score_differences, fit_over_seeds, fit_selector
from skteach import TeachingSetSelector, evaluate_shrinkage
from skteach._evaluation.selectors import get_validation_indices


def test_reported_scores_come_from_validation_set(make_dataset, spy_class):
    X, y, *_ = make_dataset(3000)
    selector = TeachingSetSelector(spy_class(LogisticRegression()), tol=0.03, random_state=0).fit(
        X, y
    )
    is_validation = ~np.isin(
        X[:, 0], np.concatenate([X_fitted[:, 0] for X_fitted, _, _ in spy_class.fits])
    )
    scores = selector.history_["validation_score"]
    assert is_validation.mean() == pytest.approx(0.2, abs=0.01)
    assert scores[-1] == pytest.approx(selector.score(X[is_validation], y[is_validation]), abs=1e-3)
    assert selector.loss_estimate_ == pytest.approx(selector.target_score_ - scores[-2:].mean())
    assert selector.loss_estimate_ + selector.loss_std_ <= 0.03


@pytest.mark.parametrize("n_samples", [6, 40])
def test_pool_too_small_to_validate_tol_is_selected_entirely(make_dataset, n_samples):
    X, y, *_ = make_dataset(n_samples, class_sep=5)
    selector = fit_selector(SVC(), X, y)
    assert (selector.stop_reason_, selector.loss_estimate_) == ("all_rows", 0)
    assert sorted(selector.sample_indices_) == list(range(n_samples))
    assert len(fit_selector(SVC(), X, y, max_samples=4).sample_indices_) <= 4


class LookupClassifier(ClassifierMixin, BaseEstimator):
    """Predict 1 for the keys that had label 1 in the training set, and 0 for all other keys."""

    def fit(self, X, y):
        self.classes_, self.positive_keys_ = np.unique(y), X[y == 1, 0]
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.positive_keys_).astype(int)


def test_validation_samples_are_selected_if_learner_cannot_generalize(assert_mean_above):
    keys = np.random.default_rng(0).integers(6000, size=(40_000, 1))
    X, y, *test_set = keys[:12_000], keys[:12_000, 0] % 2, keys[12_000:], keys[12_000:, 0] % 2
    selectors = fit_over_seeds(LookupClassifier(), X, y, 4, tol=0.02)
    differences = compute_score_differences(
        selectors, LookupClassifier().fit(X, y), "accuracy", *test_set
    )
    assert assert_mean_above(differences, -0.02)
    for selector in selectors:
        assert np.isnan(selector.history_["validation_score"][-1])
        assert selector.history_["n_samples"][-1] == len(selector.sample_indices_) < len(X) / 2


@pytest.mark.parametrize("is_routed", [False, True])
@pytest.mark.parametrize("cv", [GroupKFold(4), GroupShuffleSplit(1, test_size=0.3, random_state=0)])
def test_first_split_of_cv_is_validation_set_and_receives_groups(cv, is_routed):
    (X, y), groups = make_moons(2000, noise=0.2, random_state=0), np.arange(2000) % 20
    selector = TeachingSetSelector(cv=cv, tol=0.03, random_state=0)
    with config_context(enable_metadata_routing=is_routed):
        selector.fit(X, y, groups=groups)
    _, expected = next(cv.split(X, y, groups))
    assert sorted(get_validation_indices(selector)) == sorted(expected)
    n_measured = selector.history_["n_samples"][np.isfinite(selector.history_["validation_score"])][
        -1
    ]
    assert not np.isin(groups[selector.sample_indices_[:n_measured]], groups[expected]).any()


def test_grouped_validation_does_not_reward_memorising_groups():
    rng = np.random.default_rng(0)
    X, y = make_moons(200, noise=0.5, random_state=0)
    groups = np.repeat(np.arange(200), 10)
    X, y = X[groups] + 1e-4 * rng.normal(size=(2000, 2)), y[groups]
    selector = TeachingSetSelector(KNeighborsClassifier(1), random_state=0)
    assert selector.fit(X, y).target_score_ > 0.99
    assert selector.set_params(cv=GroupKFold(3)).fit(X, y, groups=groups).target_score_ < 0.9


def test_cv_may_be_a_list_with_last_split_of_time_series():
    X, y = make_moons(2000, noise=0.2, random_state=0)
    selector = TeachingSetSelector(cv=list(TimeSeriesSplit(4).split(X))[-1:], tol=0.03).fit(X, y)
    assert sorted(get_validation_indices(selector)) == list(range(1600, 2000))
    assert not hasattr(selector, "partial_fit")


@pytest.mark.parametrize(
    "params, message",
    [
        ({"cv": []}, "cv produced no splits"),
        ({"cv": [([], np.arange(100))]}, "must test some but not all of the 100 samples"),
        ({"cv": [([], [0])]}, "y must take at least two values"),
        ({"cv": GroupKFold(2)}, "'groups' parameter should not be None"),
        ({"cv": KFold(), "strategy": "support"}, "cv needs strategy='adaptive'"),
    ],
)
def test_invalid_cv_raises(params, message):
    with pytest.raises(ValueError, match=message):
        TeachingSetSelector(**params).fit(*make_moons(100, random_state=0))


def test_evaluate_shrinkage_passes_groups_to_both_splitters():
    X, y = make_moons(1000, noise=0.2, random_state=0)
    selector = TeachingSetSelector(cv=GroupKFold(3), tol=0.1, random_state=0)
    results = evaluate_shrinkage(selector, X, y, groups=np.arange(1000) % 10, cv=GroupKFold(2))
    assert results["n_samples"][0] < results["n_samples"][2] == 500
