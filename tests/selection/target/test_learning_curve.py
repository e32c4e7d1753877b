"""The learning curve from which the target's score on all samples is extrapolated."""

import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from selection_runs import fit_over_seeds, fit_selector
from skteach import TeachingSetRegressor


def test_initially_flat_learning_curve_is_not_extrapolated():
    X, y = make_moons(100_000, noise=0.1, random_state=0)
    learner = DecisionTreeClassifier(min_samples_split=50_000)
    selector = fit_selector(learner, X, y)
    assert selector.target_score_ > 0.75 and selector.score(X, y) > 0.75


def test_high_roc_auc_does_not_mask_constant_predictions(monkeypatch):
    monkeypatch.setattr("skteach._selection.target.learning_curve.MIN_EXTRAPOLATION_SIZE", 1000)

    class BiasedClassifier(LogisticRegression):
        """Below 10,000 training samples, rank correctly but always predict class 0."""

        def fit(self, X, y):
            super().fit(X, y).intercept_ -= 99 * (len(y) < 10_000)
            return self

    X, y = make_moons(20_000, noise=0.2, random_state=0)
    assert fit_selector(BiasedClassifier(), X, y).score(X, y) > 0.8


def test_extrapolated_accuracy_is_at_most_one():
    X, y = make_moons(1500, noise=0.08, random_state=0)
    scores = [selector.target_score_ for selector in fit_over_seeds(SVC(gamma=0.5, C=3), X, y)]
    assert max(scores) == 1


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_mean_absolute_error"])
def test_extrapolated_negated_loss_is_at_most_zero(scoring):
    X, y = make_friedman1(1200, 5, noise=0, random_state=0)
    learner = SVR(C=100, epsilon=0.01)
    model = TeachingSetRegressor(learner, scoring=scoring, tol=0.5, random_state=0).fit(X, y)
    assert -0.5 < model.target_score_ <= 0
