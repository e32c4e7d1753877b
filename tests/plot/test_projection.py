"""Scatter plots of data that must be projected to 2D."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from plot_helpers import X_BLOBS, Y_BLOBS, make_selector, plot_set
from skteach import (
    OmniscientTeacherSGD,
    TeachingSetSampler,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


TABLE = pd.DataFrame(X_BLOBS[:, :3], columns=list("abc")).assign(
    word=np.array(list("xyz"))[Y_BLOBS]
)
X_MISSING = np.where(np.random.default_rng(0).random(X_BLOBS.shape) < 0.05, np.nan, X_BLOBS)
TEXTS = [f"topic{label} word{index % 7}" for index, label in enumerate(Y_BLOBS)]


def assert_classes_are_separated(display):
    assert display.X.shape == (len(display.y), 2)
    assert LinearDiscriminantAnalysis().fit(display.X, display.y).score(display.X, display.y) > 0.9


def make_encoder():
    return make_column_transformer((OneHotEncoder(), ["word"]), remainder=StandardScaler())


def make_meta_estimator(*steps):
    """Return a learner whose transformers the display cannot access."""
    return GridSearchCV(make_pipeline(*steps, LogisticRegression()), {}, cv=2)


CASES = {
    "strings in pipeline": (make_pipeline(make_encoder(), make_selector()), TABLE),
    "strings in learner": (make_selector(make_pipeline(make_encoder(), SVC())), TABLE),
    "strings in meta-estimator": (make_selector(make_meta_estimator(make_encoder())), TABLE),
    "categories": (
        make_selector(HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2)),
        TABLE.astype({"word": "category"}).mask(np.isnan(X_MISSING[:, :4])),
    ),
    "sparse": (make_selector(), sparse.csr_array(X_BLOBS)),
    "missing values": (make_selector(DecisionTreeClassifier()), X_MISSING),
    "texts": (make_selector(make_pipeline(CountVectorizer(), SVC())), TEXTS),
    "texts in meta-estimator": (make_selector(make_meta_estimator(CountVectorizer())), TEXTS),
    "dicts in meta-estimator": (
        make_selector(make_meta_estimator(DictVectorizer())),
        TABLE.to_dict("records"),
    ),
    "kernel": (make_selector(SVC(kernel="precomputed")), rbf_kernel(X_BLOBS, gamma=0.02)),
    "in place": (make_selector(make_pipeline(StandardScaler(copy=False), SVC())), X_BLOBS.copy()),
    "sampler": (TeachingSetSampler(max_samples=40, random_state=0), X_BLOBS),
    "iterative": (OmniscientTeacherSGD(max_iter=10, tol=0), X_BLOBS),
}


def test_projection_needs_no_learner_fit_and_has_no_boundary(spy_class):
    X = X_BLOBS * [1, 1, 1, 1, 1, 1e6]
    selector = make_selector(spy_class(DecisionTreeClassifier())).fit(X, Y_BLOBS)
    spy_class.fits.clear()
    before = pickle.dumps((X, selector.estimator_.model_))
    display = plot_set(selector, X, Y_BLOBS)
    assert not spy_class.fits and pickle.dumps((X, selector.estimator_.model_)) == before
    assert display.regions is None and not display.boundary_
    expected = make_pipeline(StandardScaler(), PCA(2)).fit_transform(X_BLOBS)
    assert_allclose(display.X, expected, atol=0.1)
    assert_array_equal(display.taught_.get_offsets(), display.X[np.sort(selector.sample_indices_)])
    assert display.ax_.get_xlabel().startswith("PC 1")


def test_custom_projection_with_support_vectors():
    selector, projection = make_selector().fit(X_BLOBS, Y_BLOBS), LinearDiscriminantAnalysis()
    assert plot_set(selector, X_BLOBS, Y_BLOBS).support_ is None
    display = plot_set(selector, X_BLOBS, Y_BLOBS, projection=projection, show_support=True)
    assert not hasattr(projection, "classes_")
    assert_allclose(abs(display.X), abs(projection.fit_transform(X_BLOBS, Y_BLOBS)))
    assert_array_equal(display.support, SVC().fit(X_BLOBS, Y_BLOBS).support_)


@pytest.mark.parametrize("case", CASES)
def test_any_input_type_is_projected_without_modification(case):
    model, X = CASES[case]
    model = clone(model).fit(X, Y_BLOBS)
    before = pickle.dumps(X)
    display = plot_set(model, X, Y_BLOBS)
    assert pickle.dumps(X) == before
    assert_classes_are_separated(display)
    assert len(display.ordinary_.get_offsets()) + len(display.taught_.get_offsets()) == len(Y_BLOBS)
