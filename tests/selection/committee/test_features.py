"""The preprocessing of ``committee="auto"``."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skteach._selection.committee.features import N_COMPONENTS, encode_features

NUMBERS = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        sparse.csr_array,
        np.ndarray.tolist,
        lambda X: X.astype(object),
        lambda X: [[np.float64(value) for value in row] for row in X],
        lambda X: pa.table(pd.DataFrame(X).rename(columns=str)),
        lambda X: X * [1e-9, 1, 1e9] + [0, 1e5, 0],
        lambda X: X.reshape(200, 3, 1),
    ],
)
def test_result_is_independent_of_container_and_unit(convert):
    assert_allclose(encode_features(convert(NUMBERS), 0), encode_features(NUMBERS, 0), atol=1e-8)


@pytest.mark.parametrize("dtype", ["Float64", "float64[pyarrow]", object])
def test_missing_number_gets_indicator(dtype):
    X = NUMBERS.copy()
    X[::10, 0] = np.nan
    original, expected = X.copy(), encode_features(X, 0)
    assert_array_equal(X, original)
    assert_array_equal(expected[:, 3] > 0, np.isnan(X[:, 0]))
    assert_allclose(encode_features(pd.DataFrame(X).astype(dtype), 0), expected, atol=1e-8)


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_strings_are_one_hot_encoded(dtype):
    encoded = encode_features(pd.DataFrame({"a": ["x", "y", None, "x"] * 10}, dtype=dtype), 0)
    assert encoded.shape == (40, 3)
    assert len(np.unique(encoded, axis=0)) == 3


@pytest.mark.parametrize(
    "column",
    [
        pd.date_range("2020-01-01", periods=50),
        pd.date_range("2020-01-01", periods=50, tz="UTC"),
        [date(2020, 1, 1) + timedelta(days) for days in range(50)],
    ],
)
def test_dates_become_numbers(column):
    expected = encode_features(np.arange(50)[:, None], 0)
    assert_allclose(encode_features(pd.DataFrame({"a": column}), 0), expected, atol=1e-8)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda texts: texts[:100] * 4,
        lambda texts: [each.replace(" ", "") for each in texts],
        lambda texts: pd.DataFrame({"text": texts[:150] + [None] * 250}),
        lambda texts: [dict.fromkeys(each.split(), 1) for each in texts],
    ],
)
def test_texts_with_shared_words_are_close(convert):
    texts = [f"{('red apple', 'blue car')[index % 2]} item{index}" for index in range(400)]
    encoded = encode_features(convert(texts), 0)[:100]
    distances = np.linalg.norm(encoded - encoded[0], axis=1)
    assert distances[2::2].max() < distances[1::2].min()


def test_marker_among_numbers_counts_as_missing():
    X, strings = NUMBERS.copy(), NUMBERS.astype(str)
    X[3, 1], strings[3, 1] = np.nan, "?"
    assert_allclose(encode_features(strings, 0), encode_features(X, 0), atol=1e-8)


def test_wide_sparse_input_is_projected_and_unchanged():
    X = sparse.random_array((300, 1000), density=0.01, format="csr", rng=0)
    X.data[0] = np.nan
    original = X.copy()
    encoded = encode_features(X, 0)
    assert encoded.shape == (300, N_COMPONENTS)
    assert encoded.var(axis=0).mean() == pytest.approx(1)
    assert_array_equal(X.data, original.data)
    assert_allclose(encode_features(pd.DataFrame(X.toarray()), 0), encoded, atol=1e-8)
