"""The scores that evaluate_shrinkage reports, and their column names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import SVC

from evaluation_helpers import (
    ALL,
    ONE_SPLIT,
    TEACHING,
    TEST,
    TRAIN,
    WEIGHTS,
    X,
    make_selector,
    y,
)
from skteach import (
    evaluate_shrinkage,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def get_score_columns(results):
    return [name.removesuffix("_std") for name in results if name.endswith("_std")]


def test_default_scoring_uses_calibrated_selector_probabilities():
    model = make_selector(LogisticRegression(), scoring="neg_log_loss")
    expected = cross_val_score(model, X, y, cv=ONE_SPLIT, scoring="neg_log_loss")
    assert_allclose(evaluate_shrinkage(model, X, y, cv=ONE_SPLIT)["score"][TEACHING], expected)


@pytest.mark.parametrize(
    ("scoring", "columns"),
    [
        (["f1", "roc_auc", "recall"], ["roc_auc", "recall"]),
        (("f1", "roc_auc", "recall"), ["roc_auc", "recall"]),
        ({"main": make_scorer(f1_score), "auc": "roc_auc", "tpr": "recall"}, ["auc", "tpr"]),
    ],
)
def test_multiple_scores_match_cross_validate(scoring, columns):
    results = evaluate_shrinkage(make_selector(), X, y, cv=2, scoring=scoring)
    assert get_score_columns(results) == ["score", *columns]
    for subset, model in ((TEACHING, make_selector()), (ALL, SVC())):
        expected = cross_validate(model, X, y, cv=2, scoring=scoring)
        for column, name in zip(["score", *columns], scoring, strict=True):
            scores = expected[f"test_{name}"]
            actual = results[column][subset], results[f"{column}_std"][subset]
            assert_allclose(actual, [scores.mean(), scores.std()], atol=1e-12)


def test_callable_scorers_are_named_by_function_and_receive_learner():
    def count_vectors(model, X, y):
        return len(model.support_)

    scoring = ["accuracy", make_scorer(f1_score), count_vectors, lambda *_: 1, lambda *_: 2]
    results = evaluate_shrinkage(make_selector(), X, y, cv=ONE_SPLIT, scoring=scoring)
    assert get_score_columns(results) == [
        "score",
        "f1_score",
        "count_vectors",
        "score_4",
        "score_5",
    ]
    assert results["count_vectors"][ALL] == len(SVC().fit(X[TRAIN], y[TRAIN]).support_)


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (make_selector(), ["score", "roc_auc"]),
        (make_selector(scoring="f1"), ["score", "accuracy", "roc_auc"]),
        (make_selector(scoring=["roc_auc", "f1"]), ["score", "f1", "accuracy"]),
        (make_selector(OutputCodeClassifier(LogisticRegression(), code_size=4)), ["score"]),
    ],
)
def test_default_scores_are_those_constrained_by_tol(model, columns):
    assert get_score_columns(evaluate_shrinkage(model, X, y, cv=ONE_SPLIT)) == columns


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        (SVC(), "decision_function"),
        (SVC(decision_function_shape="ovo"), "decision_function"),
        (LogisticRegression(), "predict_proba"),
    ],
)
def test_multiclass_roc_auc_averages_classes_in_test_set(learner, method):
    X, codes = make_blobs(400, centers=4, cluster_std=2, random_state=0)
    y, test = np.array(list("abcd"))[codes], TEST[codes[TEST] != 1]
    one_class = TEST[codes[TEST] == 0]
    results = evaluate_shrinkage(
        make_selector(learner), X, y, cv=[(TRAIN, test), (TRAIN, one_class)]
    )
    learner_only = type(learner)().fit(X[TRAIN], y[TRAIN])
    scores = getattr(learner_only, method)(X[test])
    expected = np.mean([roc_auc_score(codes[test] == code, scores[:, code]) for code in (0, 2, 3)])
    assert results["roc_auc"][ALL] == pytest.approx(expected)
    assert (results["roc_auc"] > 0.7).all()


def test_roc_auc_uses_sample_weight():
    results = evaluate_shrinkage(
        make_selector(SVC(gamma=1)), X, y, cv=ONE_SPLIT, sample_weight=WEIGHTS
    )
    indices = np.flatnonzero(WEIGHTS[TRAIN])
    scores = SVC(gamma=1).fit(X[indices], y[indices], WEIGHTS[indices]).decision_function(X[TEST])
    expected = roc_auc_score(y[TEST], scores, sample_weight=WEIGHTS[TEST])
    assert results["roc_auc"][ALL] == pytest.approx(expected)
