"""Invalid input raises an error that names the cause, and leaves the estimator unchanged."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

from iterative_helpers import assert_raises_without_change
from skteach import OmniscientTeacherSGD


def replace_first_entry(array, value):
    array = array.astype(float if isinstance(value, float) else object)
    array.flat[0] = value
    return array


# Each entry replaces some arguments of fit.
INVALID_DATA = [
    ("0 sample", lambda X, y: {"X": X[:0], "y": y[:0]}),
    ("0 feature", lambda X, y: {"X": X[:, :0]}),
    ("Expected 2D", lambda X, y: {"X": X[:, 0]}),
    ("X contains NaN", lambda X, y: {"X": replace_first_entry(X, np.nan)}),
    ("X contains infinity", lambda X, y: {"X": replace_first_entry(X, np.inf)}),
    ("too large", lambda X, y: {"X": replace_first_entry(X, 1e200)}),
    ("could not convert string", lambda X, y: {"X": replace_first_entry(X, "text")}),
    ("inconsistent numbers of samples", lambda X, y: {"y": y[1:]}),
    ("y contains NaN", lambda X, y: {"y": replace_first_entry(y, np.nan)}),
    ("y contains (NaN|None)", lambda X, y: {"y": replace_first_entry(y, None)}),
    ("requires y", lambda X, y: {"y": None}),
    ("y should be a 1d array", lambda X, y: {"y": np.c_[y > 0, y > 1]}),
    ("Negative values.*sample_weight", lambda X, y: {"sample_weight": -np.ones(len(y))}),
    (
        "sample_weight contains NaN",
        lambda X, y: {"sample_weight": replace_first_entry(y**2, np.nan)},
    ),
    ("sample_weight.shape", lambda X, y: {"sample_weight": np.ones(3)}),
    ("weight.*zero", lambda X, y: {"sample_weight": np.zeros(len(y))}),
    ("coef_init has shape", lambda X, y: {"coef_init": np.ones(2)}),
    ("intercept_init has shape", lambda X, y: {"intercept_init": np.ones(7)}),
    ("intercept_init contains NaN", lambda X, y: {"intercept_init": np.nan}),
]
INVALID_CLASSES = [
    ("1 class", lambda X, y: {"y": np.zeros_like(y)}),
    ("continuous", lambda X, y: {"y": X[:, 0]}),
]
# Each entry applies to the estimators that have all of its parameters.
INVALID_PARAMETERS = [
    (f"'{name}' parameter", {name: value})
    for name, value in [
        ("loss", "huber"),
        ("teaching", "lecture"),
        ("target", "best"),
        ("alpha", -1),
        ("eta0", 0),
        ("eta0", np.inf),
        ("eta_v", "fast"),
        ("batch_size", 0),
        ("max_iter", 0),
        ("tol", -1),
        ("radius", 0),
        ("n_candidates", 0),
        ("fit_intercept", "yes"),
        ("class_weight", "even"),
        ("warm_start", 2),
        ("teacher_features", Ridge()),
        ("n_jobs", 1.5),
        ("random_state", "seed"),
        ("verbose", -1),
    ]
] + [
    ("'n_jobs' parameter", {"n_jobs": 0}),
    ("n_candidates=2 must be at least batch_size=3", {"n_candidates": 2, "batch_size": 3}),
    ("'teaching' parameter", {"teaching": "synthesis", "teacher_features": None}),
    (
        "'synthesis' supports only two classes",
        {"teaching": "synthesis", "radius": 1, "class_weight": None},
    ),
    (
        "'combination' supports only two",
        {"teaching": "combination", "radius": 1, "class_weight": None},
    ),
    ("pair", {"target": (1, 2, 3)}),
    ("coef of target has shape", {"target": (np.ones(2), 0)}),
    ("coef of target must be an array of numbers", {"target": ("a", 0)}),
    ("class_weight has the keys", {"class_weight": {"0": 2}}),
    ("class_weight must be finite and non-negative", {"class_weight": {0: -1}}),
    ("weight of zero", {"class_weight": {0: 0, 1: 0, 2: 0}}),
    (
        "teacher_features returned 5 samples",
        {"teacher_features": FunctionTransformer(lambda X: X[:5])},
    ),
    (
        "teacher_features contains NaN",
        {"teacher_features": FunctionTransformer(lambda X: X * np.nan)},
    ),
]


@pytest.mark.parametrize("is_fitted", [False, True])
def test_fit_rejects_invalid_data(estimator, data, is_fitted):
    X, y = data
    if is_fitted:
        estimator.fit(X[:, :3], y)
    for message, make_arguments in INVALID_DATA + INVALID_CLASSES * is_classifier(estimator):
        arguments = {"X": X, "y": y} | make_arguments(X, y)
        assert_raises_without_change(
            estimator, message, lambda arguments=arguments: estimator.fit(**arguments)
        )


def test_partial_fit_rejects_invalid_data(estimator, data):
    X, y = data
    estimator.fit(X, y)
    for message, make_arguments in [
        *INVALID_DATA,
        ("expecting 6 features", lambda X, y: {"X": X[:, :3]}),
    ]:
        arguments = {"X": X, "y": y} | make_arguments(X, y)
        if not ("zero" in message or "_init" in message):
            call = partial(estimator.partial_fit, **arguments)
            assert_raises_without_change(estimator, message, call)


def test_fit_rejects_invalid_parameters(estimator, data):
    parameter_names = estimator.get_params().keys()
    assert parameter_names <= {name for _, parameters in INVALID_PARAMETERS for name in parameters}
    for message, parameters in INVALID_PARAMETERS:
        if parameters.keys() <= parameter_names:
            invalid = clone(estimator).set_params(**parameters)
            assert_raises_without_change(
                invalid, message, lambda invalid=invalid: invalid.fit(*data)
            )


def test_partial_fit_rejects_invalid_parameters(estimator, data):
    valid = estimator.fit(*data).partial_fit(*data).get_params()
    for message, parameters in INVALID_PARAMETERS:
        # partial_fit skips a chunk whose weights are all zero.
        if parameters.keys() <= valid.keys() and message != "weight of zero":
            estimator.set_params(**valid | parameters)
            assert_raises_without_change(estimator, message, lambda: estimator.partial_fit(*data))


def test_changed_feature_names_are_rejected(estimator, data):
    frame, y = pd.DataFrame(data[0], columns=list("abcdef")), data[1]
    estimator.fit(frame, y)
    assert_raises_without_change(
        estimator, "same order", lambda: estimator.predict(frame[list("fedcba")])
    )
    assert_raises_without_change(
        estimator, "yet now missing", lambda: estimator.partial_fit(frame[["a"]], y)
    )
    estimator.set_params(warm_start=True)
    assert_raises_without_change(estimator, "warm_start", lambda: estimator.fit(frame[["a"]], y))
    assert_raises_without_change(
        estimator, "warm_start", lambda: estimator.fit(frame[list("fedcba")], y)
    )


def test_partial_fit_rejects_inconsistent_classes(make_dataset):
    X, y = make_dataset(3)
    student = OmniscientTeacherSGD(max_iter=5, tol=0, warm_start=True)
    assert_raises_without_change(
        student, "classes must be passed", lambda: student.partial_fit(X, y)
    )
    assert_raises_without_change(
        student, r"labels \[2\]", lambda: student.partial_fit(X, y, [0, 1])
    )
    student.partial_fit(X, y, [0, 1, 2])
    assert_raises_without_change(
        student, "differs", lambda: student.partial_fit(X, y, [0, 1, 2, 3])
    )
    assert_raises_without_change(student, "warm_start", lambda: student.fit(X, y + 1))


def test_keyboard_interrupt_leaves_estimator_unchanged(estimator, data, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    estimator.fit(*data)
    expected = clone(estimator).fit(*data).partial_fit(*data).coef_
    with monkeypatch.context() as patch:
        patch.setattr("skteach._iterative.stopping.PoolEvaluator.compute_objective", interrupt)
        for method in (estimator.fit, estimator.partial_fit):
            assert_raises_without_change(
                estimator, None, lambda call=method: call(*data), KeyboardInterrupt
            )
    assert np.array_equal(estimator.partial_fit(*data).coef_, expected)
