"""Array conventions of iterative teaching, and operations that accept dense and sparse matrices.

- A *model* is one array of shape ``(n_features + 1, n_outputs)``. Its last row is the intercept.
- *Outputs* are ``X @ coef + intercept``. There is one output for regression and for binary
  classification, and one for each class otherwise.
- *Labels* are ``y`` in regression, or the classes encoded as -1 and 1.
- The *target* is the model that the student should reach (the paper's w*).
- *Output gradients* are the derivatives of each sample's loss with respect to its outputs (the
  paper's beta). A sample's gradient with respect to the model is their product with its features.

Outputs, labels and output gradients have the shape ``(n_outputs, n_samples)``, so that arithmetic
over the samples is contiguous in memory.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Indexer = slice | Indices
type Matrix = Any  # A float64 array or CSR array; they have no common static type.

# The indexer that selects every sample.
ALL_SAMPLES = slice(None)


def make_indexer(indices: list[int]) -> Indexer:
    """Return an indexer for `indices`. A single index becomes a slice, which is much faster."""
    return slice(indices[0], indices[0] + 1) if len(indices) == 1 else np.array(indices)


def convert_matrix(X: Matrix) -> Matrix:
    """Return `X` as a float64 C-ordered array or canonical CSR array, copying only if necessary."""
    if isinstance(X, np.ndarray):
        return np.ascontiguousarray(X, dtype=np.float64)
    X = sparse.csr_array(X, dtype=np.float64)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def to_dense(X: Matrix) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def stack_rows(blocks: list[Matrix]) -> Matrix:
    """Stack matrices vertically. The result is sparse if any block is."""
    if any(sparse.issparse(block) for block in blocks):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.vstack(blocks)


def drop_zero_columns(X: Matrix) -> tuple[Indices, Matrix] | None:
    """Return the indices and the matrix of the nonzero columns, or None if all or none are zero."""
    is_dense = isinstance(X, np.ndarray)
    if is_dense and np.count_nonzero(X[0]) == X.shape[1]:
        return None
    is_nonzero = X.any(axis=0) if is_dense else np.zeros(X.shape[1], dtype=bool)
    if not is_dense:
        is_nonzero[X.indices] = True
    columns = is_nonzero.nonzero()[0]
    if len(columns) in (0, X.shape[1]):
        return None
    if is_dense:
        return columns, X.take(columns, 1)
    new_indices = np.empty(X.shape[1], dtype=X.indices.dtype)
    new_indices[columns] = np.arange(len(columns))
    entries = X.data, new_indices[X.indices], X.indptr
    return columns, sparse.csr_array(entries, shape=(X.shape[0], len(columns)))


def compute_norm(values: Floats) -> float:
    """Return the Euclidean norm of the flattened array."""
    return math.sqrt(np.vdot(values, values))


def multiply_coef(X: Matrix, coef: Floats) -> Floats:
    """Return ``(X @ coef).T`` in C order."""
    if isinstance(X, np.ndarray):
        return np.dot(coef.T, X.T)
    return np.ascontiguousarray((X @ coef).T)


def compute_outputs(X: Matrix, model: Floats) -> Floats:
    outputs = multiply_coef(X, model[:-1])
    outputs += model[-1, 0] if len(outputs) == 1 else model[-1:].T
    return outputs


def dot_outputs(left: Floats, right: NDArray) -> Floats:
    """Return ``(left * right).sum(axis=0)``: the dot product over the outputs, for each sample."""
    if len(left) == 1:
        return left[0] * right[0]
    return np.einsum("k...,k...->...", left, right)
