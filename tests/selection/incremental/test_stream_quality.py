"""The test score and the loss estimate after many calls to ``partial_fit``."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

from selection_assertions import assert_rounds_match_history
from selection_runs import partial_fit_chunks
from skteach import TeachingSetRegressor, TeachingSetSelector


@pytest.fixture(scope="module")
def full_fit_scores(make_dataset):
    """Return, for each of 8 seeds, a dataset and the test score of an SVC of all its samples."""
    results = []
    for seed in range(8):
        X, y, X_test, y_test = dataset = make_dataset(6000, n_classes=3, random_state=seed)
        full_model = TeachingSetSelector(strategy="support", calibrate=False).fit(X, y)
        results.append((dataset, full_model.score(X_test, y_test)))
    return results


@pytest.mark.parametrize("n_chunks", [5, pytest.param(30, marks=pytest.mark.slow)])
def test_stream_selects_small_fraction_and_approximates_full_fit(
    full_fit_scores, assert_mean_above, n_chunks
):
    score_differences, max_indices = [], []
    for seed, ((X, y, X_test, y_test), full_score) in enumerate(full_fit_scores):
        selector = TeachingSetSelector(tol=0.02, random_state=seed)
        partial_fit_chunks(selector, X, y, n_chunks)
        indices = selector.sample_indices_
        assert len(indices) < len(X) / 3
        max_indices.append(indices.max())
        refitted_model = clone(selector.estimator_).fit(X[indices], y[indices])
        np.testing.assert_array_equal(refitted_model.predict(X_test), selector.predict(X_test))
        assert_rounds_match_history(selector)
        score_differences.append(selector.score(X_test, y_test) - full_score)
    assert (
        assert_mean_above(score_differences, -0.03) and np.median(max_indices) > len(X) / n_chunks
    )


def test_regressor_learns_from_chunks():
    X, y = make_friedman1(6000, n_features=5, noise=1, random_state=0)
    model = partial_fit_chunks(TeachingSetRegressor(random_state=0), X, y / 5, 4)
    assert len(model.sample_indices_) < 1000 and model.score(X, y / 5) > 0.94


@pytest.mark.slow
def test_loss_estimate_is_unbiased_after_many_chunks():
    estimate_errors = []
    for seed in range(8):
        X, y = make_friedman1(9000, n_features=5, noise=1, random_state=seed)
        X, y, *test_set = X[:4000], y[:4000], X[4000:], y[4000:]
        model = TeachingSetRegressor(KNeighborsRegressor(), random_state=seed)
        partial_fit_chunks(model, X, y, 40)
        loss = KNeighborsRegressor().fit(X, y).score(*test_set) - model.score(*test_set)
        estimate_errors.append(loss - model.loss_estimate_)
    assert abs(np.mean(estimate_errors)) < 0.005


class LogarithmicCurveClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose accuracy increases by 0.01 each time its training set doubles.

    Feature 0 is the label. The prediction is correct if feature 1 is below `accuracy_`.
    """

    def fit(self, X, y):
        self.classes_, self.accuracy_ = np.unique(y), 0.7 + 0.01 * np.log2(len(y))
        return self

    def predict(self, X):
        return np.where(X[:, 1] < self.accuracy_, X[:, 0], 1 - X[:, 0]).astype(int)


def test_loss_estimate_tracks_unsaturated_learning_curve(assert_mean_above):
    estimate_errors = []
    for seed in range(8):
        X = np.random.default_rng(seed).random((200_000, 2))
        X[:, 0] = y = (X[:, 0] < 0.5).astype(int)
        selector = TeachingSetSelector(LogarithmicCurveClassifier(), tol=0.03, random_state=seed)
        partial_fit_chunks(selector, X, y, 10)
        loss = LogarithmicCurveClassifier().fit(X, y).accuracy_ - selector.estimator_.accuracy_
        estimate_errors.append(selector.loss_estimate_ - loss)
    assert assert_mean_above(estimate_errors, -0.01)


@pytest.mark.parametrize("learner", [GaussianNB(), LogisticRegression()], ids=repr)
def test_stream_sorted_by_feature_approximates_full_fit(make_dataset, learner):
    losses = []
    for seed in range(8):
        X, y, X_test, y_test = make_dataset(
            8000, n_informative=6, n_redundant=0, class_sep=1, random_state=seed
        )
        order = np.argsort(X[:, 0])
        selector = TeachingSetSelector(learner, calibrate=False, random_state=seed)
        partial_fit_chunks(selector, X[order], y[order], 4)
        losses.append(
            clone(learner).fit(X, y).score(X_test, y_test) - selector.score(X_test, y_test)
        )
    assert np.mean(losses) < 0.01 and max(losses) < 0.03
