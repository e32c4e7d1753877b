"""Input validation that needs no estimator."""

import math
import pickle
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.utils import check_array
from sklearn.utils.validation import check_non_negative

from skteach._iterative.linear.arrays import Floats, Indices, Matrix, convert_matrix
from skteach._iterative.linear.features import Features

# The accepted types of X. Other types are converted to the first.
FLOAT_DTYPES = [np.float64, np.float32]


def validate_sample_weight(sample_weight: ArrayLike, n_samples: int) -> Floats:
    """Return the weights as an array. Unlike scikit-learn's check, this accepts all zeros."""
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_samples, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n_samples,)}.")
    check_non_negative(weights, "sample_weight")
    return weights


def can_skip_validation(X: Any, y: Any, n_features: int) -> bool:
    """Return True if `X` and `y` are finite arrays that need no conversion."""
    return (
        type(X) is type(y) is np.ndarray
        and X.dtype.type in FLOAT_DTYPES
        and X.dtype.isnative
        and y.dtype.kind in "biufU"
        and y.ndim == 1
        and X.shape == (len(y), n_features)
        and len(y) > 0
        and math.isfinite(np.vdot(X, X))
        and (y.dtype.kind != "f" or math.isfinite(np.vdot(y, y)))
    )


def is_same_params(values: list[Any], previous_values: list[Any]) -> bool:
    """Compare by identity, but compare numbers, strings and arrays by value: pickle copies them."""
    return len(values) == len(previous_values) and all(
        value is previous
        or (
            type(value) is type(previous)
            and isinstance(value, int | float | str | np.ndarray)
            and pickle.dumps(value) == pickle.dumps(previous)
        )
        for value, previous in zip(values, previous_values, strict=True)
    )


def apply_teacher_transformer(transformer: Any, X: ArrayLike, n_samples: int) -> Matrix:
    # The student's features may share memory with X, and a transformer may work in place.
    X_teacher = check_array(
        transformer.transform(deepcopy(X)),
        accept_sparse="csr",
        dtype=np.float64,
        input_name="from teacher_features",
    )
    if X_teacher.shape[0] != n_samples:
        raise ValueError(
            f"teacher_features returned {X_teacher.shape[0]} samples, expected {n_samples}."
        )
    return convert_matrix(X_teacher)


def build_pool(
    X: Matrix, X_teacher: Matrix | None, labels: Floats, weights: Floats | None, fit_intercept: bool
) -> tuple[Indices, Features, Features | None, Floats, Floats | None]:
    """Return the indices, both feature sets, labels and weights of the samples of nonzero weight.

    The weights are None if all are 1.
    """
    X, indices = convert_matrix(X), np.arange(labels.shape[1])
    if weights is not None:
        if not weights.all():
            indices = np.flatnonzero(weights)
            X, labels, weights = X[indices], labels[:, indices], weights[indices]
            X_teacher = None if X_teacher is None else X_teacher[indices]
        weights = None if (weights == 1).all() else weights
    memory_bytes = get_config()["working_memory"] * 2**20 / (1 if X_teacher is None else 2)
    features, teacher_features = Features(X, float(fit_intercept), memory_bytes), None
    if len(indices) and not features.squared_norms.sum() + np.vdot(labels, labels) < np.inf:
        raise ValueError("X or y contains values too large to square in float64. Scale them.")
    if X_teacher is not None:
        teacher_features = Features(X_teacher, float(fit_intercept), memory_bytes)
    return indices, features, teacher_features, labels, weights
