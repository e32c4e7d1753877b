"""Scatter plots of data that has one or two features at some stage of a pipeline."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from plot_helpers import X_BLOBS, Y_BLOBS, make_selector, plot_set
from skteach import (
    TeachingSetRegressor,
    TeachingSetSelector,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


X_MISSING = np.where(np.random.default_rng(0).random(X_BLOBS.shape) < 0.05, np.nan, X_BLOBS)


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        lambda X: pd.DataFrame(X, columns=["a", "b"]),
        lambda X: pl.DataFrame(X, schema=["a", "b"]),
        np.ndarray.tolist,
        sparse.coo_array,
    ],
)
def test_pipeline_is_plotted_in_input_units_for_any_container(moons, convert):
    points, y = 100 * moons[0], moons[1]
    X = convert(points)
    model = make_pipeline(StandardScaler(with_mean=False), TeachingSetSelector(random_state=0))
    display = plot_set(model.fit(X, y), X, y)
    assert_allclose(display.taught_.get_offsets(), points[np.sort(model[-1].sample_indices_)])
    xx, yy, predictions = display.regions
    grid = convert(np.column_stack([xx.ravel(), yy.ravel()]))
    assert_array_equal(predictions.ravel(), model.predict(grid))


@pytest.mark.parametrize("n_classes", [3, 12])
def test_2d_pipeline_output_is_used_as_coordinates(n_classes):
    X, y = make_blobs(240, n_features=5, centers=n_classes, random_state=0)
    model = make_pipeline(PCA(2), TeachingSetSelector(max_samples=60, random_state=0)).fit(X, y)
    display = plot_set(model, X, y)
    assert_allclose(display.X, model[0].transform(X))
    assert len(np.unique(display.ordinary_.get_facecolors(), axis=0)) > min(n_classes, 10) / 2


def test_2d_features_inside_learner_have_boundary():
    selector = make_selector(make_pipeline(PCA(2), SVC())).fit(X_BLOBS, Y_BLOBS)
    display, (pca, svc) = plot_set(selector, X_BLOBS, Y_BLOBS), selector.estimator_
    assert_allclose(display.X, pca.transform(X_BLOBS))
    xx, yy, predictions = display.regions
    assert_array_equal(predictions.ravel(), svc.predict(np.c_[xx.ravel(), yy.ravel()]))


def test_samples_with_missing_values_are_counted_in_legend():
    X = X_MISSING[:, :2]
    display = plot_set(make_selector(DecisionTreeClassifier()).fit(X, Y_BLOBS), X, Y_BLOBS)
    title = display.ax_.get_legend().get_title().get_text()
    assert title.endswith(f": {np.isnan(X).any(axis=1).sum()}") and display.boundary_


def test_categorical_features_have_no_boundary():
    X = np.c_[Y_BLOBS, np.arange(len(Y_BLOBS)) % 2]
    display = plot_set(make_pipeline(OneHotEncoder(), make_selector()).fit(X, Y_BLOBS), X, Y_BLOBS)
    assert_array_equal(display.X, X)
    assert display.regions is None


def test_single_feature_is_plotted_against_index_or_target():
    X = X_BLOBS[:, :1]
    selector = make_selector().fit(X, Y_BLOBS)
    display = plot_set(selector, X, Y_BLOBS)
    assert_array_equal(display.X, np.c_[X, np.arange(len(X))])
    assert_array_equal(display.regions[2][-1], selector.predict(display.regions[0][:1].T))
    regressor = TeachingSetRegressor(Ridge(), random_state=0).fit(X, X_BLOBS[:, 1])
    assert_array_equal(plot_set(regressor, X, X_BLOBS[:, 1]).X, X_BLOBS[:, :2])


def test_boundary_of_pipeline_that_computes_kernel(moons):
    X, y = moons
    kernel = FunctionTransformer(rbf_kernel, kw_args={"Y": X})
    model = make_pipeline(kernel, TeachingSetSelector(SVC(kernel="precomputed"), random_state=0))
    xx, yy, predictions = plot_set(model.fit(X, y), X, y).regions
    assert_array_equal(
        predictions.ravel(), model.predict(np.column_stack([xx.ravel(), yy.ravel()]))
    )
