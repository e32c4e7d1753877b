"""Projection of tabular, text or dict samples to 2D. It is used only for plotting."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import check_array, get_tags
from sklearn.utils.sparsefuncs import min_max_axis

from skteach._plot.inputs import densify_array, get_shape
from skteach._utils.warning_filters import suppress_warnings

# The maximum number of one-hot columns for a categorical feature.
MAX_CATEGORIES = 30
# The approximate range of a normally distributed feature, in standard deviations.
NORMAL_RANGE_IN_STDS = 6


def project_to_2d(X: Any, y: NDArray, projection: Any) -> tuple[NDArray, list[str]]:
    """Return a 2D point per sample and the axis names, from `projection` or by default PCA."""
    X = _impute_and_scale(_encode_features(X))
    if projection is None:
        if min(X.shape) <= 2:  # Too small for the sparse solver, or for two components.
            X = np.pad(densify_array(X), [(0, 0), (0, 1)])
        with suppress_warnings():  # The explained variance ratio of constant data is 0 / 0.
            pca = PCA(2, random_state=0).fit(X)
        return pca.transform(X), [
            f"PC {number} ({ratio:.0%} of variance)"
            for number, ratio in enumerate(np.nan_to_num(pca.explained_variance_ratio_), start=1)
        ]
    name = type(projection).__name__
    if not (hasattr(projection, "__sklearn_tags__") and get_tags(projection).input_tags.sparse):
        X = densify_array(X)
    points = np.asarray(densify_array(clone(projection, safe=False).fit_transform(X, y)))
    if points.ndim != 2 or points.shape[1] < 2:
        raise ValueError(
            f"projection must return two columns or more, got shape {points.shape} from {name}."
        )
    return points[:, :2], [f"{name} 1", f"{name} 2"]


def _encode_features(X: Any) -> Any:
    """Return `X` as a new float matrix. It can contain strings if the model accepts them."""
    if len(get_shape(X)) == 1:
        samples = list(X)
        if all(isinstance(sample, dict) for sample in samples):
            return DictVectorizer().fit_transform(samples)
        if all(isinstance(sample, str) for sample in samples):
            return TfidfVectorizer(token_pattern=r"\S+").fit_transform(samples)
        raise ValueError(
            "X can only be plotted if the model receives a table, strings or dicts, got samples "
            f"of type {type(samples[0]).__name__}. Convert them in an earlier step of a Pipeline."
        )
    if len(get_shape(X)) > 2:
        X = np.reshape(X, (len(X), -1))
    try:
        return check_array(X, "csr", dtype=np.float64, copy=True, ensure_all_finite=False)
    except TypeError, ValueError:
        columns = np.asarray(X, object).T
        return sparse.hstack([_encode_column(column[:, np.newaxis]) for column in columns], "csr")


def _encode_column(column: NDArray) -> Any:
    try:
        return sparse.csr_array(column.astype(np.float64))
    except TypeError, ValueError:
        return OneHotEncoder(max_categories=MAX_CATEGORIES).fit_transform(column.astype(str))


def _impute_and_scale(X: Any) -> Any:
    """Impute non-finite values with the mean, and scale the features, in place."""
    values = X.data if sparse.issparse(X) else X
    values[np.isinf(values)] = np.nan
    if np.isnan(values).any():
        X = SimpleImputer(keep_empty_features=True, copy=False).fit_transform(X)
    low, high = min_max_axis(X, axis=0) if sparse.issparse(X) else (X.min(axis=0), X.max(axis=0))
    scaler = StandardScaler(with_mean=not sparse.issparse(X), copy=False).fit(X)
    # Scaling to unit variance would let one-hot features dominate, and turn samples with a rare
    # value into outliers. So the scale has a lower bound that depends on the feature's range.
    # The variance equals (max - mean) * (mean - min) only if a feature has at most two values.
    is_binary = np.isclose(scaler.var_, (high - scaler.mean_) * (scaler.mean_ - low), atol=0)
    scaler.scale_ = np.maximum(
        scaler.scale_, (high - low) / np.where(is_binary, 1, NORMAL_RANGE_IN_STDS)
    )
    return scaler.transform(X)
