"""The class weights that the selector computes equal those that the learner applies."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_classification
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import (
    LogisticRegression,
    Perceptron,
    RidgeClassifier,
    RidgeClassifierCV,
    SGDClassifier,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from skteach import OmniscientTeacherSGD, TeachingSetSelector
from skteach._selection.strategies import adaptive

X, y = make_classification(600, 6, weights=[0.85], class_sep=0.7, random_state=0)
# Sample weights that depend on the class and include zeros.
SAMPLE_WEIGHT = np.where(y, 4.0, 1.0) * np.random.default_rng(0).integers(0, 3, len(y))


@pytest.fixture
def recorded_class_weights(monkeypatch):
    """Record the class weights that each run computes."""
    results, original_function = [], adaptive.compute_class_weights

    def record_weights(*args):
        results.append(original_function(*args))
        return results[-1]

    monkeypatch.setattr(adaptive, "compute_class_weights", record_weights)
    return results


def get_response_method(model):
    return getattr(model, "decision_function", None) or model.predict_proba


@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(max_depth=3, random_state=0),
        ExtraTreesClassifier(3, max_depth=3, random_state=0),
        HistGradientBoostingClassifier(max_iter=3),
        LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1),
        LinearSVC(random_state=0),
        LogisticRegression(),
        OmniscientTeacherSGD(max_iter=5, tol=0, random_state=0),
        Perceptron(random_state=0),
        RandomForestClassifier(3, max_depth=3, random_state=0),
        RidgeClassifier(),
        RidgeClassifierCV(),
        SGDClassifier(random_state=0),
        SVC(),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_balanced_class_weights_match_learner(learner, recorded_class_weights):
    balanced = clone(learner).set_params(class_weight="balanced")
    TeachingSetSelector(balanced, tol=0.3, calibrate=False).fit(X, y, sample_weight=SAMPLE_WEIGHT)
    class_weights = recorded_class_weights[0]
    # The selector needs only the ratios. Scale them to keep the total weight, as the learner does.
    class_totals = np.bincount(y) * class_weights, np.bincount(y, SAMPLE_WEIGHT) * class_weights
    is_weighted = np.isclose(*class_totals[1])
    total_weight = SAMPLE_WEIGHT.sum() if is_weighted else len(y)
    class_weights = class_weights * total_weight / class_totals[int(is_weighted)].sum()
    explicit = clone(learner).set_params(class_weight=dict(enumerate(class_weights)))
    outputs = [
        get_response_method(model.fit(X, y, sample_weight=SAMPLE_WEIGHT))(X)
        for model in (balanced, explicit)
    ]
    np.testing.assert_allclose(*outputs, atol=1e-3)


def test_balancing_ignores_sample_weight_not_routed_to_learner(recorded_class_weights):
    with config_context(enable_metadata_routing=True):
        learner = LinearSVC(class_weight="balanced").set_fit_request(sample_weight=False)
        TeachingSetSelector(make_pipeline(learner), tol=0.3).fit(X, y, sample_weight=SAMPLE_WEIGHT)
    assert np.isclose(*np.bincount(y) * recorded_class_weights[0])


@pytest.mark.parametrize("learner_class, is_weighted", [(SVC, False), (LogisticRegression, True)])
def test_partial_fit_balances_class_counts_of_all_chunks(
    learner_class, is_weighted, recorded_class_weights
):
    weights = np.where(y, 4.0, 1.0)
    selector = TeachingSetSelector(learner_class(class_weight="balanced"), tol=0.3, random_state=0)
    for chunk in (slice(400), slice(400, None)):
        selector.partial_fit(X[chunk], y[chunk], sample_weight=weights[chunk])
    assert np.isclose(
        *np.bincount(y, weights if is_weighted else None) * recorded_class_weights[-1]
    )


def test_resolved_class_weight_refits_with_numeric_string_labels():
    X, y = make_blobs([200, 60, 40], cluster_std=3, random_state=0)
    y, learner = y.astype(str), SVC(class_weight="balanced")
    selector = TeachingSetSelector(learner, strategy="support").fit(X, y)
    indices = selector.sample_indices_
    refitted = clone(selector.estimator_).fit(X[indices], y[indices])
    np.testing.assert_allclose(refitted.class_weight_, learner.fit(X, y).class_weight_)
