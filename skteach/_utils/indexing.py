"""Row selection for NumPy arrays, sparse matrices, data frames and lists."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import indexable

from skteach._utils.sklearn_private import num_samples, safe_indexing

# Fit parameters of scikit-learn, XGBoost and LightGBM that describe a separate validation set.
VALIDATION_PARAMETER = re.compile(r"(^|__)(eval_\w+|\w+_eval_set|(X|y|sample_weight)_val)$")


def take_rows(X: Any, rows: NDArray, columns: NDArray | None = None) -> Any:
    """Return a copy of the `rows` of `X`. `columns` is for a precomputed kernel or distance."""
    if isinstance(X, np.ndarray):
        return X[rows if columns is None else np.ix_(rows, columns)]
    if columns is None and type(X).__module__.startswith(("pandas", "pyarrow")):
        # scikit-learn fails on pandas' Arrow-backed arrays, and changes a RecordBatch's type.
        return X.take(rows)
    subset = safe_indexing(X, rows)
    return downcast_sparse_indices(
        subset if columns is None else safe_indexing(subset, columns, axis=1)
    )


def is_per_sample(name: str, value: Any, n_samples: int) -> bool:
    """Return True if the fit parameter `name` has one entry for each training sample."""
    is_array = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    is_array = is_array or (hasattr(value, "__array__") and not hasattr(value, "shape"))
    return is_array and not VALIDATION_PARAMETER.search(name) and num_samples(value) == n_samples


def slice_params(params: dict[str, Any], n_samples: int, indices: NDArray) -> dict[str, Any]:
    """Return `params` with each per-sample value restricted to `indices`."""
    return {
        name: take_rows(indexable(value)[0], indices)
        if is_per_sample(name, value, n_samples)
        else value
        for name, value in params.items()
    }


def downcast_sparse_indices(X: Any) -> Any:
    """Convert the indices of a CSR matrix to int32 if they fit, as many estimators require."""
    if (
        sparse.issparse(X)
        and X.format == "csr"
        and X.indices.dtype != np.int32
        and max(X.nnz, *X.shape) < 2**31
    ):
        return type(X)((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    return X


def compute_class_ranks(codes: NDArray) -> NDArray:
    """Return, for each sample, the number of earlier samples with the same class code."""
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    ranks = np.empty(len(codes), dtype=np.intp)
    ranks[order] = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return ranks
