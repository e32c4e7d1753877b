import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_param_validation,
    parametrize_with_checks,
)

from skteach.datasets import AllButOneClassifier, ThresholdClassifier

LEARNERS = [ThresholdClassifier(), AllButOneClassifier()]
X, y = np.arange(12.0).reshape(6, 2), np.array([0, 0, 0, 1, 1, 1])
EXAMPLES = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1)), max_size=12)


@parametrize_with_checks(LEARNERS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", [check_dataframe_column_names_consistency, check_param_validation]
)
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_checks_omitted_by_check_estimator(learner, check):
    check(type(learner).__name__, learner)


@given(EXAMPLES, st.floats(0, 1, exclude_max=True))
def test_threshold_minimises_training_error(examples, position):
    x, labels = np.array([(0, 0), (5, 1), *examples]).T
    learner = ThresholdClassifier(1, position=position).fit(np.c_[-x, x], labels)
    max_accuracy = max(np.mean((x > threshold) == labels) for threshold in range(5))
    assert learner.score(np.c_[-x, x], labels) == max_accuracy


@pytest.mark.parametrize("position", [0, 0.5, 0.999])
def test_threshold_fits_between_adjacent_floats(position):
    X_adjacent = [[1.0], [np.nextafter(1, 2)]]
    assert (
        ThresholdClassifier(position=position)
        .fit(X_adjacent, ["a", "b"])
        .score(X_adjacent, ["a", "b"])
        == 1
    )


@pytest.mark.parametrize("labels", [[0, 0, 1], [0, 1, 1]])
def test_threshold_on_constant_feature_predicts_majority_class(labels):
    assert ThresholdClassifier().fit([[1]] * 3, labels).predict([[1]]) == np.median(labels)


@given(EXAMPLES)
def test_all_but_one_minimises_training_error(examples):
    x, labels = np.array([(0, 0), *examples]).T
    learner = AllButOneClassifier([[0], [1], [2]]).fit(np.c_[x], labels)
    max_accuracy = max(np.mean((x == exception) == labels) for exception in (0, 1, 2, np.nan))
    assert learner.score(np.c_[x], labels) == max_accuracy


INVALID_DATA = [
    (X[:0], y[:0], "0 sample"),
    (X, y[1:], "inconsistent numbers"),
    (X[:, 0], y, "2D array"),
    (np.where(X == 3, np.nan, X), y, "X contains NaN"),
    (np.full(X.shape, "text"), y, "string"),
    (X, None, "y is None"),
    (X, np.ones(6), "one class"),
    (X, np.arange(6) % 3, "3 classes"),
    (X, y + 0.5, "continuous"),
    (X, np.c_[y, y], "1d array"),
    (X, np.where(y, np.nan, 0), "y contains NaN"),
]
INVALID_PARAMETERS = [
    (ThresholdClassifier, {"feature": -1}, "'feature'"),
    (ThresholdClassifier, {"feature": 0.5}, "'feature'"),
    (ThresholdClassifier, {"feature": 2}, "feature=2"),
    (ThresholdClassifier, {"position": 1}, "'position'"),
    (AllButOneClassifier, {"candidates": "all"}, "'candidates'"),
    (AllButOneClassifier, {"candidates": []}, "candidates must be"),
    (AllButOneClassifier, {"candidates": [[1, 2, 3]]}, "candidates must be"),
    (AllButOneClassifier, {"candidates": [[1, np.nan]]}, "candidates contains NaN"),
]


@pytest.mark.parametrize(
    ("learner_class", "params", "invalid_X", "invalid_y", "message"),
    [(type(learner), {}, *case) for learner in LEARNERS for case in INVALID_DATA]
    + [
        (learner_class, params, X, y, message)
        for learner_class, params, message in INVALID_PARAMETERS
    ],
)
def test_invalid_input_raises_and_preserves_state(
    learner_class, params, invalid_X, invalid_y, message
):
    learner = learner_class().fit(pd.DataFrame({"a": y}), y).set_params(**params)
    before = pickle.dumps(learner)
    with pytest.raises(ValueError, match=message):
        learner.fit(invalid_X, invalid_y)
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_predict_rejects_different_feature_count(learner):
    with pytest.raises(ValueError, match="X has 1 features"):
        clone(learner).fit(X, y).predict(X[:, :1])
