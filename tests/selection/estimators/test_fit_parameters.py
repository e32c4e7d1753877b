"""Sample weights and other parameters of ``fit``, without metadata routing."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from selection_assertions import assert_sample_weight_applied
from skteach import TeachingSetSelector


@pytest.mark.parametrize("scoring", [None, make_scorer(accuracy_score)])
@pytest.mark.parametrize(
    "learner, selector_param, learner_param",
    [
        (SVC(), "sample_weight", "sample_weight"),
        (LogisticRegression(), "sample_weight", "sample_weight"),
        (make_pipeline(StandardScaler(), SVC()), "sample_weight", "svc__sample_weight"),
        (make_pipeline(StandardScaler(), SVC()), "svc__sample_weight", "svc__sample_weight"),
    ],
)
def test_sample_weight_applies_to_learner_and_score(
    weighted_dataset, learner, selector_param, learner_param, scoring
):
    X, y, weights = weighted_dataset
    selector = TeachingSetSelector(learner, scoring=scoring, random_state=0)
    selector.fit(X, y, **{selector_param: weights})
    assert_sample_weight_applied(selector, learner, X, y, weights, learner_param)


def test_scalar_sample_weight_is_broadcast(weighted_dataset):
    X, y, _ = weighted_dataset
    selector = TeachingSetSelector(random_state=0).fit(X, y, sample_weight=2.0)
    assert_sample_weight_applied(selector, SVC(), X, y, np.full(len(y), 2.0))


def test_only_per_sample_parameters_are_sliced(make_dataset, spy_class):
    X, y, *_ = make_dataset(300)
    TeachingSetSelector(spy_class(SVC()), random_state=0).fit(X, y, tag=list(X[:, 0]), note="hello")
    assert len(spy_class.fits) > 5
    for X_fitted, _, params in spy_class.fits:
        assert params == {"tag": list(X_fitted[:, 0]), "note": "hello"}


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("prefix", ["", "spy__"])
def test_validation_set_parameters_are_not_sliced(make_dataset, spy_class, method, prefix):
    X, y, X_test, y_test = (array[:200] for array in make_dataset(200))
    params = {"X_val": X_test, "y_val": y_test, "eval_set": [(X_test, y_test)], "eval_y": y_test}
    learner = make_pipeline(spy_class(SVC())) if prefix else spy_class(SVC())
    selector = TeachingSetSelector(learner, tol=0.1, random_state=0)
    getattr(selector, method)(X, y, **{prefix + name: value for name, value in params.items()})
    assert min(len(y_fitted) for _, y_fitted, _ in spy_class.fits) < len(y)
    assert all(received[name] is params[name] for *_, received in spy_class.fits for name in params)
