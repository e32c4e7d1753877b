"""The `scoring` parameter."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, get_scorer, make_scorer
from sklearn.svm import SVC

from selection_datasets import make_regression_dataset
from selection_runs import compute_score_differences, fit_over_seeds, fit_selector
from skteach import TeachingSetRegressor, TeachingSetSelector


@pytest.mark.parametrize("learner", [SVC(), LogisticRegression()])
@pytest.mark.parametrize(
    "scoring", ["roc_auc", make_scorer(f1_score), lambda model, X, y: model.score(X, y)]
)
def test_history_score_uses_given_scorer(make_dataset, learner, scoring):
    X, y, *_ = make_dataset(600)
    selector = TeachingSetSelector(learner, scoring=scoring, random_state=0).fit(X, y)
    history = pd.DataFrame(selector.history_).set_index("n_samples")
    score = get_scorer(scoring)(selector.estimator_, X, y)
    assert history.loc[len(selector.sample_indices_), "score"] == pytest.approx(score)
    assert score > get_scorer(scoring)(clone(learner).fit(X, y), X, y) - 0.01


def test_tol_applies_to_every_scorer_and_to_accuracy(make_dataset, assert_mean_above):
    def get_constant_score(*_):
        return 1.0

    X, y, *test_set = make_dataset(8000, weights=[0.8], class_sep=0.7)
    full_model = LogisticRegression().fit(X, y)
    selectors = fit_over_seeds(
        LogisticRegression(), X, y, scoring=[get_constant_score, "neg_log_loss"]
    )
    for scoring in ("accuracy", "neg_log_loss"):
        differences = compute_score_differences(selectors, full_model, scoring, *test_set)
        assert assert_mean_above(differences, -0.015)
    assert {(selector.target_score_, selector.loss_estimate_) for selector in selectors} == {(1, 0)}


def test_scorer_receives_original_class_proportions(make_dataset):
    X, y, *_ = make_dataset(120_000, weights=[0.995], flip_y=0)
    selector = fit_selector(LogisticRegression(), X, y, scoring=lambda model, X, y: y.mean())
    assert selector.target_score_ == pytest.approx(0.005, abs=0.001)


def test_tol_is_in_units_of_scorer():
    X, y, X_test, y_test = make_regression_dataset(3000)
    model = TeachingSetRegressor(Ridge(), scoring="neg_mean_absolute_error", random_state=0)
    assert model.fit(X, y).target_score_ == pytest.approx(-0.39, abs=0.05)
    error = np.abs(model.predict(X_test) - y_test).mean()
    full_error = np.abs(Ridge().fit(X, y).predict(X_test) - y_test).mean()
    assert error - full_error < 0.02
