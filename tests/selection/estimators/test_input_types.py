"""The containers and data types that `X`, `y` and `sample_weight` may have."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skteach import TeachingSetRegressor, TeachingSetSelector

# Functions that convert a one-dimensional array to each supported container.
COLUMN_CONVERTERS = {
    "list": np.ndarray.tolist,
    "pandas": lambda values: pd.Series(values, index=np.arange(len(values))[::-1] * 2),
    "polars": pl.Series,
    "pyarrow": pa.array,
    "chunked": lambda values: pa.chunked_array(np.array_split(values, 3)),
}

# The selector's parameters for each strategy.
STRATEGY_PARAMS = {
    "adaptive": {},
    "support": {"strategy": "support"},
    "set_cover": {"strategy": "set_cover", "reference": "full", "labels": "reference"},
    "disagreement": {"strategy": "disagreement"},
}


def resample_dataset(learner, X, y):
    """Return the fitted selector, and the selected `X` and `y`."""
    selector = TeachingSetSelector(learner, random_state=0)
    return selector, *selector.fit_resample(X, y)


def convert_to_int64_csr(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def make_mixed_columns(X, rng):
    towns = [f"town {number}" for number in rng.zipf(1.8, len(X)).clip(max=200)]
    with_nan = np.where(rng.random(len(X)) < 0.1, np.nan, X[:, 1])
    days = np.datetime64("2020-01-01") + rng.integers(1000, size=len(X))
    return {"size": X[:, 0], "with_nan": with_nan, "town": towns, "day": days}


@pytest.fixture(scope="module")
def get_expected_indices(make_dataset):
    """Return a cached function that gives the indices that are selected from NumPy input."""

    @cache
    def select_indices(learner_class):
        X, y, *_ = make_dataset(500)
        return resample_dataset(learner_class(), X, y)[0].sample_indices_

    return select_indices


@cache
def fit_on_arrays(strategy, weight_name):
    """Return NumPy `X`, `y` and weights, and a selector fitted on them. Do not modify them."""
    n_samples = 16 if strategy == "disagreement" else 160
    X, class_indices = make_blobs(n_samples, centers=[[0, 0], [6, 6]], random_state=0)
    y, weights = class_indices.astype(str), 1.0 + (X[:, 0] > 0)
    learner = make_pipeline(SVC(C=100, class_weight="balanced"))
    selector = TeachingSetSelector(learner, tol=0.1, random_state=0, **STRATEGY_PARAMS[strategy])
    return X, y, weights, selector.fit(X, y, **{weight_name: weights})


@pytest.mark.parametrize("learner", [SVC(), LogisticRegression()])
@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, np.asfortranarray, pd.DataFrame, pl.DataFrame]
)
def test_dense_containers_match_numpy_and_are_preserved(
    make_dataset, get_expected_indices, learner, convert
):
    X, y, *_ = make_dataset(500)
    expected = get_expected_indices(type(learner))
    selector, X_selected, _ = resample_dataset(learner, convert(X), y)
    np.testing.assert_array_equal(selector.sample_indices_, expected)
    assert type(X_selected) is type(convert(X))
    np.testing.assert_array_equal(X_selected, X[expected])


@pytest.mark.parametrize("learner", [SVC(), LogisticRegression()])
@pytest.mark.parametrize("sparse_format", ["csr_matrix", "csc_array", "coo_matrix", "lil_array"])
def test_sparse_format_is_preserved(make_dataset, learner, sparse_format):
    X, y, *_ = make_dataset(500)
    X_sparse = getattr(sparse, sparse_format)(X)
    selector, X_selected, _ = resample_dataset(learner, X_sparse, y)
    assert type(X_selected) is type(X_sparse)
    np.testing.assert_array_equal(X_selected.toarray(), X[selector.sample_indices_])
    assert selector.score(X_sparse, y) > 0.85


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y.astype(bool),
        lambda y: np.array(["a", "b"])[y].tolist(),
        lambda y: pd.Series(np.array(["a", "b"])[y], dtype="category"),
        lambda y: pd.Categorical(np.array(["a", "b"])[y]),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pl.Series("y", np.array(["a", "b"])[y]),
    ],
)
def test_label_containers_match_numpy_and_are_preserved(
    make_dataset, get_expected_indices, convert
):
    X, y, *_ = make_dataset(500)
    expected = get_expected_indices(SVC)
    selector, _, y_selected = resample_dataset(SVC(), X, convert(y))
    np.testing.assert_array_equal(selector.sample_indices_, expected)
    assert type(y_selected) is type(convert(y))
    assert list(y_selected) == list(convert(y[expected]))
    assert selector.score(X, convert(y)) > 0.9


@pytest.mark.parametrize("last_step", [LogisticRegression(), SVC()])
@pytest.mark.parametrize("library", [pd, pl])
def test_frame_with_strings_dates_missing_values_and_rare_categories(library, last_step):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    y = X.sum(axis=1) > 0
    frame = library.DataFrame(make_mixed_columns(X, rng))
    if library is pd:
        frame = frame.astype({"town": "category"}).set_axis(np.arange(len(X)) // 3)
        frame["tags"] = [["tag"] * (index % 3) for index in range(len(X))]
    preprocessor = make_column_transformer(
        (OneHotEncoder(), ["town"]),
        (make_pipeline(SimpleImputer(), StandardScaler()), ["size", "with_nan"]),
    )
    selector = TeachingSetSelector(make_pipeline(preprocessor, last_step), tol=0.05, random_state=0)
    X_selected, _ = selector.fit_resample(frame, y)
    indices = selector.sample_indices_
    assert X_selected.equals(frame.iloc[indices] if library is pd else frame[indices])
    assert set(X_selected["town"]) == set(frame["town"])
    assert len(indices) < len(X) / 4
    assert selector.score(frame, y) > 0.9


@pytest.mark.parametrize("last_step", [LogisticRegression(), SVC()])
def test_list_of_strings_is_accepted(last_step):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    texts = [
        " ".join(f"word{word}" for word in rng.integers(60, size=8) + 30 * label) for label in y
    ]
    selector, X_selected, _ = resample_dataset(
        make_pipeline(TfidfVectorizer(), last_step), texts, y
    )
    assert X_selected == [texts[index] for index in selector.sample_indices_]
    assert len(X_selected) < len(texts) / 2
    assert selector.score(texts, y) > 0.97


@pytest.mark.parametrize("shape", [(2, 4), (2, 2, 2)])
def test_multidimensional_samples_are_accepted(make_dataset, shape):
    X, y, *_ = make_dataset(500)
    flatten = FunctionTransformer(lambda images: images.reshape(len(images), -1))
    selector, X_selected, _ = resample_dataset(
        make_pipeline(flatten, SVC()), X.reshape(-1, *shape), y
    )
    assert X_selected.shape == (len(selector.sample_indices_), *shape)
    assert selector.score(X.reshape(-1, *shape), y) > 0.9


@pytest.mark.parametrize("weight_name", ["sample_weight", "svc__sample_weight"])
@pytest.mark.parametrize("convert_column", COLUMN_CONVERTERS.values(), ids=COLUMN_CONVERTERS)
@pytest.mark.parametrize("convert_table", [pd.DataFrame, pl.DataFrame, convert_to_int64_csr])
@pytest.mark.parametrize("strategy", STRATEGY_PARAMS)
def test_mixed_containers_match_numpy(strategy, convert_table, convert_column, weight_name):
    X, y, weights, expected = fit_on_arrays(strategy, weight_name)
    selector = clone(expected)
    X_selected, y_selected = selector.fit_resample(
        convert_table(X), convert_column(y), **{weight_name: convert_column(weights)}
    )
    indices = selector.sample_indices_
    np.testing.assert_array_equal(indices, expected.sample_indices_)
    assert (type(X_selected), type(y_selected)) == (type(convert_table(X)), type(convert_column(y)))
    assert np.asarray(y_selected).tolist() == y[indices].tolist() and len(indices) < len(X)
    scores = selector.decision_function(convert_table(X))
    np.testing.assert_allclose(scores, expected.decision_function(X), atol=1e-6)
    # Neither fit may raise: the output is valid input, and the resolved class_weight is valid.
    SVC().fit(X_selected, np.asarray(y_selected))
    clone(selector.estimator_).fit(X, y)


@pytest.mark.parametrize("convert", [pa.table, pa.record_batch])
@pytest.mark.parametrize(
    "model",
    [
        TeachingSetSelector(strategy="support"),
        TeachingSetSelector(scoring="f1", tol=0.05),
        TeachingSetSelector(max_time=600, tol=0.05),
        TeachingSetRegressor(strategy="support"),
    ],
)
def test_pyarrow_table_matches_numpy_with_svm(model, convert):
    X, y = make_moons(600, noise=0.25, random_state=0)
    table, model = convert({"a": X[:, 0], "b": X[:, 1]}), model.set_params(random_state=0)
    expected = clone(model)
    expected.fit_resample(X, y)
    X_selected, _ = model.fit_resample(table, y)
    assert X_selected.equals(table.take(expected.sample_indices_))
    np.testing.assert_allclose(model.predict(table), expected.predict(X), atol=1e-9)


@pytest.mark.parametrize("method", ["fit_resample", "partial_fit"])
@pytest.mark.parametrize("convert", [lambda values: pd.Series(values).array, pd.Index])
def test_pandas_string_array_matches_list(convert, method):
    texts = [f"{'good' if index % 2 else 'bad'} film{index % 7}" for index in range(200)]
    labels = ["ham", "spam"] * 100
    learner = make_pipeline(TfidfVectorizer(), LogisticRegression())
    expected, actual = (TeachingSetSelector(learner, random_state=0) for _ in range(2))
    for _ in range(2):
        getattr(expected, method)(texts, labels)
        result = getattr(actual, method)(convert(texts), convert(labels))
    np.testing.assert_array_equal(actual.sample_indices_, expected.sample_indices_)
    if method == "fit_resample":
        assert [type(output) for output in result] == [type(convert(texts))] * 2
