"""The scatter plot of TeachingSetDisplay."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from plot_helpers import X_BLOBS, plot_set
from skteach import (
    OmniscientTeacherSGD,
    OmniscientTeacherSGDRegressor,
    TeachingSetDisplay,
    TeachingSetRegressor,
    TeachingSetSampler,
    TeachingSetSelector,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_scatter_shows_sample_groups_and_boundary(selector, moons):
    X, y = moons
    _, ax = plt.subplots()
    display = plot_set(selector, X, y, ax=ax)
    taught, support = np.sort(selector.sample_indices_), SVC().fit(X, y).support_
    assert display.ax_ is ax and display.figure_ is ax.figure
    assert_array_equal(display.taught_.get_offsets(), X[taught])
    assert_array_equal(display.support_.get_offsets(), X[support])
    assert_array_equal(display.ordinary_.get_offsets(), np.delete(X, [*taught, *support], axis=0))
    (boundary,) = display.boundary_
    boundary_decisions = np.abs(selector.decision_function(boundary.get_paths()[0].vertices))
    assert np.median(boundary_decisions) < np.median(np.abs(selector.decision_function(X))) / 10


def test_support_vectors_are_omitted_if_disabled_or_absent(selector, teacher, moons):
    neighbours = TeachingSetSelector(KNeighborsClassifier(), random_state=0).fit(*moons)
    assert plot_set(selector, *moons, show_support=False).support_ is None
    assert plot_set(neighbours, *moons).support_ is None
    display = plot_set(teacher, *moons)
    assert display.support_ is None
    assert len(display.taught_.get_offsets()) == len(set(teacher.teaching_indices_))


@pytest.mark.parametrize("n_features", [2, 5])
@pytest.mark.parametrize(
    "model",
    [
        TeachingSetRegressor(max_samples=40, random_state=0),
        TeachingSetSampler(Ridge(), random_state=0),
        OmniscientTeacherSGDRegressor(max_iter=10, tol=0),
    ],
)
def test_regression_targets_are_shown_on_colorbar(
    model, n_features, render_strings, assert_legend_does_not_overlap
):
    X, y = X_BLOBS[:, :n_features], pd.Series(X_BLOBS[:, 5], name="$a^$")
    display = plot_set(clone(model).fit(X, y), X, y, ax=plt.subplots()[1])
    expected = display.colorbar_.mappable.to_rgba(X_BLOBS[np.unique(display.taught), 5])
    assert_allclose(display.taught_.get_facecolors(), expected)
    assert not display.boundary_ and display.support_ is None
    assert_legend_does_not_overlap(display.ax_)
    assert "$a^$" in render_strings(display.figure_)


def test_many_classes_are_labelled_on_colorbar():
    names = np.array(list("abcdefghijkl"))
    display = TeachingSetDisplay(
        X_BLOBS[:, :2], np.resize(names, len(X_BLOBS)), np.arange(12)
    ).plot()
    assert [text.get_text() for text in display.colorbar_.ax.get_yticklabels()] == names.tolist()
    assert_allclose(
        display.taught_.get_facecolors(), display.colorbar_.mappable.to_rgba(np.arange(12))
    )


def test_large_scatter_is_shuffled_and_rasterized():
    X, y = np.random.default_rng(0).random((20_000, 2)), np.repeat([0, 1], 10_000)
    ordinary = TeachingSetDisplay(X, y, [0]).plot().ordinary_
    assert len(ordinary.get_offsets()) == len(X) - 1 and ordinary.get_rasterized()
    assert len(np.unique(ordinary.get_facecolors()[-100:], axis=0)) == 2


def test_labels_and_feature_names_are_rendered_verbatim(moons, render_strings):
    X = pd.DataFrame(moons[0], columns=["_a", "$b^$"])
    y = pd.Series(np.array(["_low", r"$\high$"])[moons[1]], dtype="category")
    selector = TeachingSetSelector(random_state=0).fit(X, y)
    assert {"_a", "$b^$", "Class _low", r"Class $\high$"} <= render_strings(
        plot_set(selector, X, y).figure_
    )
    assert set(y) <= render_strings(plot_set(selector, X, y, image_shape=(1, 2)).figure_)


def test_invalid_input_raises_before_figure_is_created(selector, moons):
    X, y = moons
    synthesis = OmniscientTeacherSGD(teaching="synthesis", max_iter=2, tol=0).fit(X, y)
    for args, kwargs, error, message in [
        ((SVC().fit(X, y), X, y), {}, TypeError, "got SVC"),
        ((clone(selector), X, y), {}, ValueError, "not fitted"),
        ((synthesis, X, y), {}, ValueError, "teaching='synthesis'"),
        ((selector, np.hstack([X, X]), y), {}, ValueError, "expecting 2 features"),
        ((selector, ["text"] * len(y), y), {}, ValueError, "expecting 2 features"),
        ((selector, X, y), {"projection": "pca"}, TypeError, "projection must be a transformer"),
        ((selector, X, y), {"projection": PCA(1)}, ValueError, "two columns"),
        ((selector, X, y[1:]), {}, ValueError, "inconsistent numbers"),
        ((selector, X[:20], y[:20]), {}, ValueError, "training data"),
        ((selector, X, y), {"image_shape": (3, 3)}, ValueError, "image_shape"),
        ((selector, X, y), {"image_shape": 2}, TypeError, "image_shape"),
        ((selector, X, y), {"image_shape": (2,)}, ValueError, "height"),
        ((selector, X, y), {"max_images": 0}, ValueError, "max_images"),
        ((selector, X, y), {"image_shape": (1, 2), "n_columns": 0}, ValueError, "n_columns"),
        ((selector, X, y), {"grid_resolution": 1}, ValueError, "grid_resolution"),
    ]:
        with pytest.raises(error, match=message):
            plot_set(*args, **kwargs)
    assert not plt.get_fignums()
