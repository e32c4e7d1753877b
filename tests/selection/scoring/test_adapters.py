"""The arguments and the model methods that a user's scorer receives."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss, max_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skteach import TeachingSetRegressor, TeachingSetSelector, evaluate_shrinkage


def test_scorer_receives_sample_weight_only_if_it_accepts_it():
    X, y = make_friedman1(800, 5, noise=0.1, random_state=0)
    weights = np.linspace(1, 2, len(y))
    received_weights = set()

    def score_unweighted(model, X, y):
        return -max_error(y, model.predict(X))

    def score_weighted(model, X, y, sample_weight=None):
        received_weights.add(sample_weight is not None)
        return model.score(X, y, sample_weight)

    model = TeachingSetRegressor(tol=1e3, random_state=0)
    scorers = ["neg_max_error", score_unweighted, score_weighted]
    builtin_model, callable_model = (
        clone(model).set_params(scoring=scorer).fit(X, y, weights) for scorer in scorers[:2]
    )
    assert builtin_model.target_score_ == pytest.approx(callable_model.target_score_)
    results = evaluate_shrinkage(
        model.set_params(scoring=scorers[2]), X, y, sample_weight=weights, scoring=scorers, cv=2
    )
    np.testing.assert_allclose(results["score"], results["score_unweighted"])
    assert received_weights == {True}


@pytest.mark.parametrize(
    "params",
    [
        {"estimator": SVC()},
        {"estimator": SVC(decision_function_shape="ovo")},
        {"estimator": make_pipeline(StandardScaler(), RidgeClassifier())},
        {"estimator": SVC(), "strategy": "set_cover", "reference": "full"},
    ],
)
def test_probability_scorer_works_with_decision_function(make_dataset, params):
    X, y, X_test, y_test = make_dataset(900, 3)
    selector = TeachingSetSelector(scoring="neg_log_loss", tol=0.1, random_state=0, **params)
    probabilities = selector.fit(X, y).predict_proba(X_test)
    assert selector.history_["score"][-1] == pytest.approx(
        -log_loss(y_test, probabilities), abs=0.12
    )
