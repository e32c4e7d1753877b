"""Invalid input raises an error that states the cause, and leaves the estimator unchanged."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, NuSVC

from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

X = np.random.default_rng(0).normal(size=(60, 3))
y = np.arange(60) % 3
# One label fewer than X has samples, so that each case can append a missing value.
STRING_LABELS = ["a", "b"] * 29 + ["a"]

# For each case, the arguments of fit that are replaced and the expected error message.
INVALID_DATA = {
    "empty": ({"X": X[:0], "y": y[:0]}, "X is empty"),
    "no y": ({"y": None}, "requires y"),
    "wrong length": ({"y": y[1:]}, "inconsistent numbers of samples: 60 and 59"),
    "one class": ({"y": 0 * y}, "one class in y"),
    "continuous": ({"y": X[:, 0]}, "continuous"),
    "multi-label": ({"y": X > 0}, "multilabel"),
    "NaN label": ({"y": np.where(y, y, np.nan)}, "y contains NaN"),
    "NaN in string labels": ({"y": [*STRING_LABELS, np.nan]}, "y contains NaN"),
    "None in string labels": ({"y": [*STRING_LABELS, None]}, "missing value"),
    "NA in string labels": (
        {"y": pd.Series([*STRING_LABELS, None], dtype="string")},
        "missing value",
    ),
    "missing categorical label": (
        {"y": pd.Series([*STRING_LABELS, None], dtype="category")},
        "missing value",
    ),
    "negative weight": ({"sample_weight": y - 1}, "Negative values.*sample_weight"),
    "NaN weight": ({"sample_weight": X[:, 0] * np.nan}, "sample_weight contains NaN"),
    "wrong weight length": ({"sample_weight": y[1:]}, "sample_weight.shape"),
    "all weights zero": ({"sample_weight": 0 * y}, "non-zero"),
    "one weighted class": ({"sample_weight": y == 0}, "one class in the samples with a positive"),
    "string features for SVC": ({"X": np.full((60, 3), "word")}, "could not convert string"),
}

# The constructor parameters and the expected error message.
INVALID_PARAMETERS = [
    *(
        ({name: value}, f"'{name}' parameter")
        for name, value in {
            "estimator": "svc",
            "strategy": "best",
            "tol": -0.1,
            "scoring": "unknown_metric",
            "reference": "half",
            "labels": "unknown",
            "max_samples": 1.5,
            "max_iter": 0,
            "max_time": 0,
            "delta": 1,
            "log_n_hypotheses": -1,
            "calibrate": "yes",
            "warm_start": "yes",
            "n_jobs": 0,
            "random_state": "zero",
            "verbose": -1,
        }.items()
    ),
    ({"max_samples": 2}, "fewer than the number of classes"),
    ({"max_samples": 0.04}, "allows 2 samples"),
    ({"estimator": make_pipeline(StandardScaler(), KMeans())}, "KMeans is a clusterer"),
    ({"estimator": KMeans()}, "KMeans is a clusterer"),
    ({"estimator": FrozenEstimator(SVC().fit(X, y))}, "FrozenEstimator"),
    ({"estimator": SVC(C=-1)}, "'C' parameter of SVC"),
    ({"estimator": SVC(kernel="cubic")}, "'kernel' parameter of SVC"),
    ({"estimator": SVC(gamma="big"), "strategy": "support"}, "'gamma' parameter of SVC"),
    ({"estimator": SVC(kernel="precomputed")}, "must be square"),
    ({"estimator": NuSVC(), "strategy": "support"}, "needs an SVC.*NuSVC"),
    ({"estimator": LogisticRegression(), "strategy": "disagreement"}, "can fit all of its"),
    ({"estimator": SVC(max_iter=2), "strategy": "support"}, "solver stopped early"),
    ({"scoring": lambda *_: np.nan}, "no finite score"),
    ({"reference": FrozenEstimator(SVC().fit(X, y + 7))}, "None of the reference's predictions"),
    ({"scoring": ["accuracy", "unknown_metric"]}, "'unknown_metric' is not a valid scoring"),
    ({"scoring": ["accuracy", 3]}, "scoring"),
    ({"reference": Ridge()}, "reference must be a classifier"),
    ({"labels": "reference"}, "needs a classifier or 'full'"),
    ({"labels": "reference", "reference": DummyClassifier()}, "predicts one class"),
]


@pytest.fixture(params=[TeachingSetSelector, TeachingSetSampler])
def estimator_class(request):
    return request.param


@pytest.mark.parametrize("method", ["fit", "fit_resample"])
@pytest.mark.parametrize("overrides, message", INVALID_DATA.values(), ids=INVALID_DATA)
def test_invalid_data_is_rejected(estimator_class, method, overrides, message):
    estimator = estimator_class()
    with pytest.raises(ValueError, match=message):
        getattr(estimator, method)(**{"X": X, "y": y} | overrides)
    assert vars(estimator) == vars(estimator_class())


@pytest.mark.parametrize("params, message", INVALID_PARAMETERS)
def test_invalid_parameters_are_rejected(estimator_class, params, message):
    estimator = estimator_class(**{"random_state": 0} | params)
    attributes_before = dict(vars(estimator))
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)
    assert vars(estimator) == attributes_before


@pytest.mark.parametrize(
    "model, transform_y, message",
    [
        (TeachingSetSelector(SVR()), np.sign, "SVR is a regressor.*use TeachingSetRegressor"),
        (TeachingSetSelector(SVR()), np.asarray, "use TeachingSetRegressor"),
        (TeachingSetRegressor(LogisticRegression()), np.sign, "use TeachingSetSelector"),
        (TeachingSetRegressor(Ridge(), strategy="support"), np.asarray, "needs an SVC or an SVR"),
        (TeachingSetRegressor(strategy="set_cover"), np.asarray, "'strategy' parameter"),
        (TeachingSetSampler(SVR(), strategy="set_cover"), np.asarray, "needs classes"),
        (TeachingSetRegressor(), lambda y: np.c_[y, y], "multi-output"),
        (TeachingSetRegressor(), lambda y: np.where(y > 0, "a", "b"), "string"),
        (TeachingSetRegressor(), lambda y: np.where(y > 0, y, np.nan), "y contains NaN"),
        (TeachingSetRegressor(max_samples=0.001), np.asarray, "allows 0 samples"),
    ],
)
def test_invalid_regression_input_is_rejected(model, transform_y, message):
    X, y, *_ = make_regression_dataset(100)
    with pytest.raises(ValueError, match=message):
        model.fit(X, transform_y(y))


@pytest.mark.parametrize("method", ["predict", "decision_function", "transform"])
def test_mismatched_features_are_rejected_at_prediction(method):
    frame = pd.DataFrame(X, columns=list("abc"))
    predict = getattr(TeachingSetSelector().fit(frame, y), method)
    with pytest.raises(ValueError, match="unseen at fit time:\n- d"):
        predict(frame.rename(columns={"c": "d"}))
    with pytest.raises(ValueError, match="same order"):
        predict(frame[list("cba")])
    with pytest.raises(ValueError, match="X has 2 features.*expecting 3"):
        getattr(TeachingSetSelector().fit(X, y), method)(X[:, :2])
