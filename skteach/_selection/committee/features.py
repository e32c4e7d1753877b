"""The preprocessing of ``committee="auto"``: any input as a small, scaled, dense matrix.

It uses no labels, so it is fitted once, on all samples. The user's estimator never sees its output.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from skteach._selection.target.auxiliary import MAX_FEATURES
from skteach._utils.sklearn_private import safe_indexing

# Input with more than MAX_FEATURES is projected onto this many principal components.
N_COMPONENTS = 128
# Statistics and projections are computed from at most this many samples.
MAX_FIT_SAMPLES = 10_000
# A column with more distinct strings is encoded as text.
MAX_CATEGORIES = 64


def encode_features(X: Any, seed: int) -> NDArray:
    """Return `X` as centred features whose variances average 1."""
    if isinstance(X, list | tuple) and isinstance(X[0], Mapping):
        X = DictVectorizer().fit_transform(X)
    if not (sparse.issparse(X) or hasattr(X, "columns")):
        X = np.asarray(X) if hasattr(X, "dtype") else _convert_to_array(X)
        if X.ndim == 1 and X.dtype.kind in "biuf":
            raise ValueError("X is a 1D array of numbers. For one feature, use X.reshape(-1, 1).")
        X = X.reshape(len(X), -1)
    if not hasattr(X, "columns") and X.dtype.kind in "biuf":
        return _normalize(_scale_numbers(X), seed)
    columns = [_convert_column(safe_indexing(X, index, axis=1)) for index in range(X.shape[1])]
    numbers = [each for each in columns if each.dtype != object]
    strings = [each for each in columns if each.dtype == object]
    is_text = [len(set(each)) > MAX_CATEGORIES for each in strings]
    blocks = [_scale_numbers(np.column_stack(numbers))] if numbers else []
    blocks += [
        _encode_text(values, math.ceil(N_COMPONENTS / sum(is_text)), seed)
        if has_text
        else OneHotEncoder(sparse_output=False, dtype=np.float32).fit_transform(values[:, None])
        for values, has_text in zip(strings, is_text, strict=True)
    ]
    stacked = sparse.hstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.hstack(blocks)
    return _normalize(stacked, seed)


def _convert_to_array(X: Any) -> NDArray:
    try:
        return np.asarray(X, dtype=np.float64)
    except TypeError, ValueError:
        return np.asarray(X, dtype=object)


def _convert_to_number(value: Any) -> float:
    """Return a number, a numeric string or a date as a float, and anything else as NaN."""
    with suppress(TypeError, ValueError):
        if isinstance(value, date):
            return value.timestamp() if isinstance(value, datetime) else value.toordinal()
        return float(value)
    return np.nan


def _convert_column(column: Any) -> NDArray:
    """Return a column as strings of dtype object, or as numbers if most distinct values are."""
    values = np.asarray(column)
    if values.dtype.kind in "mM":
        return np.where(np.isnat(values), np.nan, values.view(np.int64))
    if values.dtype.kind in "biuf":
        return values
    distinct = {str(each): each for each in _take_subset(values).tolist()}.values()
    if np.isfinite(list(map(_convert_to_number, distinct))).mean() > 1 / 2:
        return np.array(list(map(_convert_to_number, values.tolist())), np.float64)
    return np.array(list(map(str, values.tolist())), object)


def _encode_text(strings: NDArray, n_components: int, seed: int) -> NDArray:
    """Return the principal components of the TF-IDF of words or, without spaces, of characters."""
    if np.mean([" " in each for each in set(_take_subset(strings))]) > 1 / 2:
        vectorizer = TfidfVectorizer(token_pattern=r"\w+|\S", sublinear_tf=True)
    else:
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), lowercase=False)
    return _project(vectorizer.fit_transform(strings), n_components, seed)


def _take_subset(X: Any) -> Any:
    """Return at most `MAX_FIT_SAMPLES` random rows."""
    return X[np.random.default_rng(0).permutation(X.shape[0])[:MAX_FIT_SAMPLES]]


def _scale_numbers(X: Any) -> Any:
    """Standardise each feature. A missing value becomes the mean, and gets an indicator feature.

    Wide input of mostly zeros, such as words or pixels, is only limited to a magnitude of 1, since
    standardising would give its rarest features the largest values.
    """
    n_nonzero = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    if X.shape[1] > MAX_FEATURES and n_nonzero < X.shape[0] * X.shape[1] / 2:
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        np.nan_to_num(X.data, copy=False, posinf=0, neginf=0)
        X.data /= MaxAbsScaler().fit(X).scale_.clip(min=1)[X.indices]
        return X
    X = X.toarray() if sparse.issparse(X) else X
    X = X.astype(np.float64)
    if (is_missing := ~np.isfinite(X)).any():
        means = np.ma.masked_invalid(_take_subset(X)).mean(axis=0).filled(0)
        X = np.hstack([np.where(is_missing, means, X), is_missing[:, is_missing.any(axis=0)]])
    return StandardScaler(copy=False).fit(_take_subset(X)).transform(X)


def _project(X: Any, n_components: int, seed: int) -> NDArray:
    subset = _take_subset(X)
    svd = TruncatedSVD(min(n_components, *subset.shape), n_iter=2, random_state=seed)
    return svd.fit(subset).transform(X)


def _normalize(X: Any, seed: int) -> NDArray:
    """Project `X` if it has over `MAX_FEATURES`. Centre it, and give it a mean variance of 1."""
    if X.shape[1] > MAX_FEATURES:
        X = _project(X, N_COMPONENTS, seed)
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
    X -= _take_subset(X).mean(axis=0)
    X /= np.sqrt(_take_subset(X).var(axis=0).mean()) or 1
    return X
