"""The baseline fits of evaluate_shrinkage."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_moons
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from evaluation_helpers import ALL, ONE_SPLIT, RANDOM, TEACHING, TRAIN, X, make_selector, y
from skteach import (
    TeachingSetRegressor,
    evaluate_shrinkage,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_baselines_are_calibrated_like_selector(kernel):
    X, y = make_moons(1200, noise=0.35, random_state=0)
    data, learner = rbf_kernel(X) if kernel == "precomputed" else X, SVC(kernel=kernel, gamma=0.5)
    settings = {"cv": [(np.arange(800), np.arange(800, 1200))], "scoring": "neg_log_loss"}
    scores = evaluate_shrinkage(make_selector(learner), data, y, **settings)["score"]
    assert_allclose(scores[TEACHING], cross_val_score(make_selector(learner), data, y, **settings))
    expected = cross_val_score(
        CalibratedClassifierCV(SVC(gamma=0.5), ensemble=False), X, y, **settings
    )
    assert_allclose(scores[ALL], expected, rtol=0.1)
    assert scores[RANDOM] > np.log(0.5)


def test_regression_subset_is_not_stratified_by_target():
    targets = np.where(np.arange(len(y)) % 10, 0, np.arange(len(y)))

    def compute_mean_prediction(model, X, y):
        return model.predict(X).mean()

    model = TeachingSetRegressor(Ridge(alpha=1e9), max_samples=30, random_state=0)
    means = evaluate_shrinkage(model, X, targets, cv=ONE_SPLIT, scoring=compute_mean_prediction)[
        "score"
    ]
    assert means[RANDOM] < targets[TRAIN][::10].mean() / 2


def test_random_subset_contains_every_class_and_is_reproducible():
    y_rare = np.where(np.arange(len(y)) == 0, 2, y)

    def count_classes(model, X, y):
        return len(model.classes_)

    results, repeated = (
        evaluate_shrinkage(
            make_selector(max_samples=9), X, y_rare, cv=ONE_SPLIT, scoring=count_classes
        )
        for _ in range(2)
    )
    assert_array_equal(results["score"], 3)
    assert_array_equal(results["agreement"], repeated["agreement"])


def test_failed_random_subset_fit_warns_and_returns_nan():
    category = np.append(np.arange(40), y[40:300])
    category = np.append(category, category[:100])[:, np.newaxis]
    model = make_selector(make_pipeline(OneHotEncoder(), LogisticRegression()), max_samples=60)
    with pytest.warns(FitFailedWarning, match="random subset.*unknown categories"):
        results = evaluate_shrinkage(model, category, y, cv=ONE_SPLIT)
    assert np.isnan(results["score"]).tolist() == [False, True, False]
