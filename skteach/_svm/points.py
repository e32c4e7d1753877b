"""Samples in the layout that the kernel's products use: dense columns plus sparse columns.

A dense product costs the same for every column. A sparse product costs the square of the fraction
of samples with a non-zero value. So frequent words and numeric features are stored densely, and
rare words, one-hot categories and border pixels sparsely, whatever the container of `X`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms

# At this fraction of non-zero values, a column costs the same in a dense and in a sparse product.
BREAK_EVEN_DENSITY = 0.18
# The columns are split only if that saves the cost of this many columns.
MIN_SAVED_COLUMNS = 12
# The number of dense columns whose product takes as long as the rest of a kernel entry.
COLUMNS_PER_UNIT_COST = 64


class SparseEntries(NamedTuple):
    """The non-zero values of the sparse columns, sample after sample."""

    columns: NDArray
    data: NDArray
    n_columns: int


@dataclass(frozen=True)
class Points:
    """Centred and scaled samples. Indexing copies the dense columns, and shares `entries`."""

    dense: NDArray
    half_norms: NDArray  # Half of each sample's squared norm.
    ranges: NDArray  # Each sample's start and stop in `entries`.
    indices: NDArray  # Each sample's index in the source matrix.
    entries: SparseEntries

    def __len__(self) -> int:
        return len(self.half_norms)

    def __getitem__(self, key: Any) -> Self:
        arrays = self.dense, self.half_norms, self.ranges, self.indices
        if isinstance(key, slice):
            dense, half_norms, ranges, indices = (array[key] for array in arrays)
        else:  # `take` is several times faster than indexing for short rows.
            dense, half_norms, ranges, indices = (array.take(key, axis=0) for array in arrays)
        return type(self)(dense, half_norms, ranges, indices, self.entries)

    @property
    def dtype(self) -> np.dtype:
        return self.dense.dtype

    @property
    def entry_counts(self) -> NDArray:
        """Each sample's number of non-zero values in the sparse columns."""
        return self.ranges[:, 1] - self.ranges[:, 0]

    @property
    def arrays(self) -> tuple:
        """The left operand of a compiled product."""
        return self.dense, self.half_norms, self.ranges, self.entries.columns, self.entries.data

    @cached_property
    def inverted_arrays(self) -> tuple:
        """The right operand of a compiled product, whose sparse entries are in CSC format."""
        from skteach._svm.compiled.products import invert_entries

        (columns, data, n_columns), size = self.entries, int(self.entry_counts.sum())
        csc = (
            np.zeros(n_columns + 2, np.uint32),
            np.empty(size, np.uint32),
            np.empty(size, data.dtype),
        )
        invert_entries(self.ranges, columns, data, csc)
        return self.dense, self.half_norms, *csc


@dataclass(frozen=True, eq=False)
class ColumnLayout:
    """The origin of a training matrix, and the division of its columns into dense and sparse ones.

    One operand of each product must consist of samples of that matrix.
    """

    origin: NDArray  # Subtracted from each sample, to avoid cancellation far from zero.
    # Each feature's new index, with the dense columns first. The features that are zero in a sparse
    # training matrix share the last index.
    new_indices: NDArray
    dense_features: NDArray
    n_columns: int
    entry_cost: float  # The time per kernel entry, relative to dense data with few features.

    @classmethod
    def from_samples(cls, X: Any, center: bool) -> Self:
        """Return the layout of the validated `X`. With `center`, the origin is near the median."""
        n_features, subset = X.shape[1], X[:: 1 + X.shape[0] // 256]
        origin, n_subset = np.zeros(n_features), max(subset.shape[0], 1)
        densities = _count_nonzero(subset) / n_subset
        if center and len(centered := np.flatnonzero(densities >= 0.5)):
            values = subset[:, centered].toarray() if sparse.issparse(X) else subset[:, centered]
            # An actual value, so that the most frequent value of a binary column becomes zero.
            origin[centered] = np.sort(values, axis=0)[n_subset // 2]
            densities[centered] = np.mean(values != origin[centered], axis=0)
        # The second term is for finding each column's entries.
        costs = np.minimum((densities / BREAK_EVEN_DENSITY) ** 2 + densities / 2, 1)
        costs[costs.argmax()] = 1  # BLAS needs a dense column.
        if n_features - costs.sum() < MIN_SAVED_COLUMNS:
            costs[:] = 1
        dense_features = np.flatnonzero(costs == 1)
        is_used = _count_nonzero(X) > 0 if sparse.issparse(X) else True
        order = np.append(dense_features, np.flatnonzero(is_used & (costs < 1)))
        new_indices = np.full(n_features, len(order), np.int32)
        new_indices[order] = np.arange(len(order))
        entry_cost = 1 + costs.sum() / COLUMNS_PER_UNIT_COST
        return cls(origin, new_indices, dense_features, len(order) + 1, entry_cost)

    def make_points(self, X: Any, scale: float, dtype: DTypeLike, indices: NDArray) -> Points:
        """Return ``scale * (X - origin)`` in this layout. `indices` become `Points.indices`."""
        n_samples, n_dense = X.shape[0], len(self.dense_features)
        dense, half_norms = np.empty((n_samples, n_dense), dtype), np.empty(n_samples, dtype)
        counts = np.zeros(n_samples + 1, np.int64)
        columns, data = [np.empty(0, np.uint32)], [np.empty(0, dtype)]
        row_size = n_dense + X.nnz // max(n_samples, 1) if sparse.issparse(X) else X.shape[1]
        batch_size = 1 + 2**17 // row_size
        for start in range(0, n_samples, batch_size):
            batch = slice(start, start + batch_size)
            dense_part, rows, batch_columns, values = self._split_columns(X[batch])
            dense_part *= scale
            values = np.multiply(values, scale, dtype=np.float64)
            sparse_norms = np.bincount(rows, values**2, len(dense_part))
            dense[batch] = dense_part
            half_norms[batch] = (row_norms(dense_part, squared=True) + sparse_norms) / 2
            counts[1:][batch] = np.bincount(rows, minlength=len(dense_part))
            columns.append(batch_columns.astype(np.uint32))
            data.append(values.astype(dtype))
        bounds = counts.cumsum()
        entries = SparseEntries(np.concatenate(columns), np.concatenate(data), self.n_columns)
        return Points(
            dense, half_norms, np.column_stack([bounds[:-1], bounds[1:]]), indices, entries
        )

    @cached_property
    def _sparse_origin(self) -> sparse.csr_array:
        return sparse.csr_array(self.origin[None])

    def _split_columns(self, X: Any) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Return the dense columns of ``X - origin``, and the others' rows, columns and values."""
        n_dense = len(self.dense_features)
        if sparse.issparse(X):
            X = X - self._sparse_origin[np.zeros(X.shape[0], np.intp)]
            rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
            columns, dense = self.new_indices[X.indices], np.zeros((X.shape[0], n_dense))
            is_dense, is_sparse = np.flatnonzero(columns < n_dense), columns >= n_dense
            dense[rows[is_dense], columns[is_dense]] = X.data[is_dense]
            return dense, rows[is_sparse], columns[is_sparse], X.data[is_sparse]
        X = X - self.origin
        if n_dense == X.shape[1]:
            return X, np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
        entries = np.flatnonzero((X != 0) & (self.new_indices >= n_dense))
        rows, features = np.divmod(entries, X.shape[1])
        dense = X.take(self.dense_features, axis=1)
        return dense, rows, self.new_indices[features], X[rows, features]


def _count_nonzero(X: Any) -> NDArray:
    """Return each column's number of non-zero values or, if `X` is sparse, of stored values."""
    if sparse.issparse(X):
        return np.bincount(X.indices, minlength=X.shape[1])
    return np.count_nonzero(X, axis=0)
