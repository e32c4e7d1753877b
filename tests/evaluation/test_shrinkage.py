"""The results table of evaluate_shrinkage, for each kind of input."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from evaluation_helpers import (
    ALL,
    ONE_SPLIT,
    RANDOM,
    TEACHING,
    TEST,
    TRAIN,
    WEIGHTS,
    X,
    make_selector,
    y,
)
from skteach import (
    TeachingSetRegressor,
    TeachingSetSampler,
    evaluate_shrinkage,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


TEXTS = [f"x{round(2 * a) + 9}y{round(2 * b) + 9} word" for a, b in X]


def test_results_match_cross_validate():
    unfitted = make_selector(tol=0.1)
    table = pd.DataFrame(evaluate_shrinkage(unfitted, X, y, cv=3)).set_index("subset")
    teaching = cross_validate(unfitted, X, y, cv=3, return_estimator=True, return_indices=True)
    full = cross_validate(SVC(), X, y, cv=3, return_estimator=True)
    size = np.mean([len(model.sample_indices_) for model in teaching["estimator"]])
    agreements = [
        np.mean(subset_model.predict(X[test]) == full_model.predict(X[test]))
        for subset_model, full_model, test in zip(
            teaching["estimator"], full["estimator"], teaching["indices"]["test"], strict=True
        )
    ]
    assert table.index.tolist() == ["teaching", "random", "all"]
    assert_allclose(table["n_samples"], [size, size, 2 * len(y) / 3])
    for subset, results in (("teaching", teaching), ("all", full)):
        scores = results["test_score"]
        assert_allclose(table.loc[subset, ["score", "score_std"]], [scores.mean(), scores.std()])
    assert_allclose(table.loc[["teaching", "all"], "agreement"], [np.mean(agreements), 1])
    assert table.loc["random", "agreement"] < 1
    assert (table[["fit_time", "predict_time"]] > 0).all(axis=None)
    assert (table["select_time"] > 0).tolist() == [True, False, False]
    assert not hasattr(unfitted, "sample_indices_")


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, pl.DataFrame, np.ndarray.tolist, sparse.coo_array],
)
def test_containers_and_string_labels_preserve_scores(convert):
    expected = evaluate_shrinkage(make_selector(), X, y, cv=ONE_SPLIT)
    labels = pd.Series(np.array(["no", "yes"])[y], index=np.zeros(len(y)), dtype="category")
    results = evaluate_shrinkage(make_selector(), convert(X), labels, cv=ONE_SPLIT)
    assert results["score"][ALL] == expected["score"][ALL]
    assert_allclose(results["score"], expected["score"], atol=0.1)


@pytest.mark.parametrize(
    ("model", "learner_only", "data"),
    [
        (make_selector(SVC(kernel="precomputed")), SVC(kernel="precomputed"), rbf_kernel(X)),
        (
            make_selector(make_pipeline(CountVectorizer(), SVC())),
            make_pipeline(CountVectorizer(), SVC()),
            TEXTS,
        ),
        (
            make_pipeline(CountVectorizer(), make_selector()),
            make_pipeline(CountVectorizer(), SVC()),
            TEXTS,
        ),
        (
            make_pipeline(StandardScaler(), make_selector()),
            make_pipeline(StandardScaler(), SVC()),
            X * [1, 99],
        ),
        (TeachingSetSampler(random_state=0), SVC(), X),
        (make_selector(strategy="support"), SVC(), X),
        (make_selector(reference=SVC(C=9), labels="reference"), SVC(), X),
    ],
    ids=[
        "kernel",
        "text in learner",
        "text in pipeline",
        "pipeline",
        "sampler",
        "support",
        "relabelled",
    ],
)
def test_full_baseline_matches_unwrapped_learner(model, learner_only, data):
    results = evaluate_shrinkage(model, data, y, cv=2)
    assert results["score"][ALL] == pytest.approx(
        cross_val_score(learner_only, data, y, cv=2).mean()
    )
    assert results["score"][TEACHING] > results["score"][ALL] - 0.05
    assert results["score"][RANDOM] > 0.6


@pytest.mark.parametrize("route", ["argument", "params", "routing"])
def test_sample_weight_applies_to_fits_and_scores(route):
    with config_context(enable_metadata_routing=route == "routing"):
        learner = SVC(gamma=1)
        if route == "routing":
            learner.set_fit_request(sample_weight=True)
        weighted = {"sample_weight": WEIGHTS}
        arguments = {"params": weighted} if route == "params" else weighted
        results = evaluate_shrinkage(
            make_selector(learner), X, y, cv=ONE_SPLIT, scoring="balanced_accuracy", **arguments
        )
    indices = np.flatnonzero(WEIGHTS[TRAIN])
    assert results["n_samples"][ALL] == len(indices)
    for subset, model in ((TEACHING, make_selector(learner)), (ALL, learner)):
        fit_indices = TRAIN if subset == TEACHING else indices
        predictions = model.fit(X[fit_indices], y[fit_indices], WEIGHTS[fit_indices]).predict(
            X[TEST]
        )
        expected = balanced_accuracy_score(y[TEST], predictions, sample_weight=WEIGHTS[TEST])
        assert results["score"][subset] == pytest.approx(expected)


def test_groups_are_passed_to_splitter():
    split = {"cv": GroupKFold(2), "groups": X[:, 0] > 0.5}
    results = evaluate_shrinkage(make_selector(), X, y, **split)
    assert results["score"][ALL] == pytest.approx(cross_val_score(SVC(), X, y, **split).mean())


@pytest.mark.parametrize("selector_class", [TeachingSetRegressor, TeachingSetSampler])
def test_regressor_uses_r2_and_unstratified_folds(selector_class):
    targets = np.round(3 * X[:, 0] + 2 * y).astype(int)  # Integers resemble class labels.
    model = selector_class(Ridge(), max_samples=30, random_state=0)
    results = evaluate_shrinkage(model, X, targets, cv=2)
    assert [name for name in results if name.endswith("_std")] == ["score_std"]
    full = cross_validate(Ridge(), X, targets, cv=2, return_estimator=True, return_indices=True)
    assert results["score"][ALL] == pytest.approx(full["test_score"].mean())
    agreements = [
        r2_score(
            full_model.predict(X[test]),
            model.fit(X[train], targets[train]).estimator_.predict(X[test]),
        )
        for full_model, train, test in zip(
            full["estimator"], *full["indices"].values(), strict=True
        )
    ]
    assert_allclose(results["agreement"][[TEACHING, ALL]], [np.mean(agreements), 1])


@pytest.mark.parametrize(
    ("overrides", "error", "message"),
    [
        ({"selector": SVC()}, TypeError, "got SVC"),
        ({"selector": make_selector(tol=-1)}, ValueError, "'tol'"),
        ({"selector": make_selector(SVC(kernel="precomputed"))}, ValueError, "square"),
        ({"X": X[:0], "y": y[:0]}, ValueError, "empty"),
        ({"y": y[1:]}, ValueError, "inconsistent numbers"),
        ({"y": X[:, 0]}, ValueError, "continuous"),
        ({"y": 0 * y}, ValueError, "one class"),
        ({"sample_weight": -WEIGHTS}, ValueError, "Negative"),
        ({"groups": y[1:]}, ValueError, "inconsistent numbers"),
        ({"scoring": "unknown"}, ValueError, "scoring"),
        ({"scoring": []}, ValueError, "at least one"),
        ({"scoring": ["f1", 3]}, ValueError, "but contains 3"),
        ({"scoring": {"f1", "accuracy"}}, ValueError, "list, tuple or dict"),
        ({"scoring": ["accuracy", "f1", "f1"]}, ValueError, "named 'f1'"),
        ({"scoring": {"a": "f1", "fit_time": "f1"}}, ValueError, "named 'fit_time'"),
        ({"selector": make_selector(Ridge()), "y": X[:, 0]}, ValueError, "TeachingSetRegressor"),
        ({"cv": []}, ValueError, "no splits"),
    ],
)
def test_invalid_input_raises(overrides, error, message):
    with pytest.raises(error, match=message):
        evaluate_shrinkage(**({"selector": make_selector(), "X": X, "y": y} | overrides))
