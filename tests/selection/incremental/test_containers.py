"""Storing and concatenating the containers of the chunks that ``partial_fit`` receives."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skops.io
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from selection_runs import partial_fit_chunks
from skteach import TeachingSetSelector
from skteach._persistence.containers import concatenate_containers, encode_container
from skteach._utils.indexing import take_rows

# One column for each kind of dtype, each with missing values.
MIXED_DTYPE_FRAME = pd.DataFrame(
    {
        "string": ["a", None, "b", "c"],
        "object": pd.Series(["a", np.nan, None, "c"], dtype=object),
        "count": pd.array([1, None, 3, 4], dtype="Int64"),
        "flag": pd.array([True, None, False, True], dtype="boolean"),
        "size": np.array([np.nan, np.nan, 1, 2], np.float32),
        "level": pd.Categorical(["low", "high", None, "mid"], ["low", "mid", "high"], ordered=True),
        "code": pd.Categorical([7, None, 3, 7]),
        "day": pd.to_datetime(["2020-01-01", None, "2021-01-01", "2022-01-01"]),
        "time": pd.to_datetime(["2020-01-01", None, "2021-07-01", None]).tz_localize("CET"),
    }
)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        sparse.csr_array,
        lambda X: pd.DataFrame(X, columns=["a", "b"]),
        lambda X: pl.DataFrame(X, schema=["a", "b"]),
    ],
)
def test_selection_is_independent_of_chunk_container(convert):
    X, y = make_moons(1500, noise=0.2, random_state=0)
    selector = TeachingSetSelector(KNeighborsClassifier(), tol=0.03, random_state=0)
    expected = partial_fit_chunks(clone(selector), X, y, 3).sample_indices_
    np.testing.assert_array_equal(
        partial_fit_chunks(selector, X, y, 3, convert).sample_indices_, expected
    )


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_stored_samples_preserve_dtypes_and_missing_values(convert):
    frame = convert(MIXED_DTYPE_FRAME)
    if isinstance(frame, pl.DataFrame):
        frame = frame.with_columns(pl.col("string").cast(pl.Enum(["c", "b", "a"])).alias("enum"))
    stacked = concatenate_containers(
        skops.io.loads(skops.io.dumps(encode_container(frame[:2]))), frame[2:]
    )
    if isinstance(frame, pd.DataFrame):
        pd.testing.assert_frame_equal(stacked, frame)
        assert stacked["object"][1] is not None and stacked["object"][2] is None
    else:
        assert stacked.schema == frame.schema and stacked.equals(frame)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_stored_strings_exclude_unselected_samples(make_frame):
    # Long strings are not stored inline, but in a buffer that all samples share.
    texts = make_frame({"note": [f"a note too long to be stored in line: {i}" for i in range(9)]})
    serialized = pickle.dumps(encode_container(take_rows(texts, np.array([2]))))
    assert b"line: 2" in serialized and serialized.count(b"line: ") == 1


def test_chunks_with_different_categories_and_text_are_concatenated():
    rng = np.random.default_rng(0)
    encoder = make_column_transformer(
        (OneHotEncoder(), ["town"]), (CountVectorizer(), "note"), (SimpleImputer(), ["age"])
    )
    selector = TeachingSetSelector(make_pipeline(encoder, LogisticRegression()), random_state=0)
    frames = []
    for towns in (["Ayr", "Bath"], ["Bath", "Cork"], ["Derry", "Ayr"]):
        town = pd.Categorical(rng.choice(towns, 400))
        age = np.where(rng.random(400) < 0.1, np.nan, rng.normal(size=400))
        frames.append(pd.DataFrame({"town": town, "note": "some words", "age": age}))
        selector.partial_fit(frames[-1], np.isin(town, ["Ayr", "Cork"]))
    X = pd.concat(frames)
    assert selector.score(X, X["town"].isin(["Ayr", "Cork"])) >= 1 - selector.tol
