"""TeachingSetRegressor."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import HuberRegressor, LinearRegression, PoissonRegressor, RANSACRegressor
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils import get_tags

from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor


def test_selection_is_invariant_to_scale_of_y():
    X, y, *_ = make_regression_dataset(2000)
    unscaled, scaled = (
        TeachingSetRegressor(KNeighborsRegressor(), tol=0.03, random_state=0).fit(X, scale * y)
        for scale in (1, 2.0**20)
    )
    np.testing.assert_array_equal(unscaled.sample_indices_, scaled.sample_indices_)


def test_fit_resample_preserves_containers_and_matches_refit():
    X, y, X_test, _ = make_regression_dataset(1500)
    learner = make_pipeline(StandardScaler(), SVR())
    model = TeachingSetRegressor(learner, tol=0.03, random_state=0)
    X_selected, y_selected = model.fit_resample(pd.DataFrame(X), pd.Series(y, name="price"))
    assert y_selected.name == "price" and list(X_selected.index) == list(model.sample_indices_)
    np.testing.assert_allclose(
        learner.fit(X_selected, y_selected).predict(X_test), model.predict(X_test)
    )
    assert not hasattr(model, "classes_") and model.transform(X_test).shape == (len(X_test), 1)


def test_predict_forwards_return_std():
    X, y, X_test, _ = make_regression_dataset(1000)
    learner = GaussianProcessRegressor(alpha=0.05, optimizer=None)
    model = TeachingSetRegressor(learner, tol=0.03, random_state=0).fit(X, y)
    expected = model.estimator_.predict(X_test, return_std=True)
    np.testing.assert_array_equal(model.predict(X_test, return_std=True), expected)


def test_constant_regression_target_is_predicted():
    X, y, *_ = make_regression_dataset(300)
    for strategy in ("adaptive", "support"):
        model = TeachingSetRegressor(strategy=strategy).fit(X, 0 * y + 7)
        np.testing.assert_allclose(model.predict(X), 7)


def test_positive_only_target_tag_is_forwarded():
    for learner in (PoissonRegressor(), SVR()):
        expected = get_tags(learner).target_tags.positive_only
        assert get_tags(TeachingSetRegressor(learner)).target_tags.positive_only == expected


@pytest.mark.parametrize("is_routed", [False, True])
def test_weighted_score_with_learner_whose_score_takes_no_weights(is_routed):
    X, y = make_friedman1(200, 5, random_state=0)
    model, weights = TeachingSetRegressor(RANSACRegressor(), tol=0.3, random_state=0), X[:, 0]
    with config_context(enable_metadata_routing=is_routed):
        score = model.fit(X, y).score(X, y, weights)
    assert score == pytest.approx(r2_score(y, model.predict(X), sample_weight=weights))


@pytest.mark.parametrize("quantile", [0.15, 0.9])
def test_quantile_regressor_keeps_its_coverage(quantile):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    y = X @ [2, -1] + rng.normal(size=len(X))
    learner = HistGradientBoostingRegressor(
        loss="quantile", quantile=quantile, max_iter=20, learning_rate=0.3
    )
    models = learner, TeachingSetRegressor(learner, random_state=0)
    expected, actual = (
        np.mean(y[4000:] <= each.fit(X[:4000], y[:4000]).predict(X[4000:])) for each in models
    )
    assert actual == pytest.approx(expected, abs=0.03)


def test_bias_of_exact_fit_does_not_prevent_selection():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    model = TeachingSetRegressor(LinearRegression(), random_state=0).fit(X, X @ [1, 2, 3] + 4)
    assert len(model.sample_indices_) < 50


@pytest.mark.parametrize("learner", [SVR(), HuberRegressor()], ids=repr)
@pytest.mark.parametrize("fraction, magnitude", [(0.03, 15), (0.1, 8)])
def test_outliers_in_y_do_not_hide_loss_on_other_samples(learner, fraction, magnitude):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(5000, 5))
    y = (X @ [1, -1, 0.5, 0, 2] + np.sin(2 * X[:, 0])) / 2.6 + 0.1 * rng.normal(size=5000)
    corrupted = np.where(
        rng.random(3000) < fraction, rng.choice([-magnitude, magnitude], 3000), y[:3000]
    )
    models = clone(learner), TeachingSetRegressor(learner, random_state=0)
    expected, actual = (each.fit(X[:3000], corrupted).score(X[3000:], y[3000:]) for each in models)
    assert actual > expected - 0.015
