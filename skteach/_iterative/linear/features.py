"""The feature matrix of a pool, with cached norms and inner products."""

from collections import OrderedDict
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from skteach._iterative.linear.arrays import ALL_SAMPLES, Floats, Indexer, Indices, Matrix, to_dense

# Up to this number of samples, the whole Gram matrix is computed at once.
MAX_GRAM_SAMPLES = 256
# With at least this number of dense features, a cache miss computes N_PREFETCHED Gram rows.
MIN_PREFETCH_FEATURES = 128
N_PREFETCHED = 16
# The cache exceeds this size only if X is large too, which makes a cache miss expensive.
DEFAULT_CACHE_BYTES = 256 * 2**20


class Features:
    """The samples of a pool in one feature space.

    `constant_feature` is the value of the implicit feature whose coefficient is the intercept: 1,
    or 0 if ``fit_intercept=False``. Norms and inner products include it. `memory_bytes` limits the
    LRU cache of Gram rows, which is effective because teachers select a few samples repeatedly.
    """

    def __init__(self, X: Matrix, constant_feature: float, memory_bytes: float = 0) -> None:
        self.X = X
        self.constant_feature = constant_feature
        self._memory_bytes = memory_bytes
        self._cache: OrderedDict[int, Floats] = OrderedDict()
        self._n_prefetched = self._capacity = 0
        n_samples, n_features = X.shape
        if n_samples > MAX_GRAM_SAMPLES:
            max_bytes = min(memory_bytes, max(DEFAULT_CACHE_BYTES, 4 * 8 * X.size))
            max_rows = int(max_bytes // (8 * n_samples))
            if isinstance(X, np.ndarray) and n_features >= MIN_PREFETCH_FEATURES:
                self._n_prefetched = min(N_PREFETCHED, max_rows // 4)
            # The temporary block from which new rows are copied counts toward the limit.
            self._capacity = max(0, max_rows - max(1, self._n_prefetched))

    @cached_property
    def squared_norms(self) -> Floats:
        X = self.X
        norms = np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else row_norms(X, True)
        return norms + self.constant_feature

    @cached_property
    def _gram(self) -> Floats:
        return to_dense(self.X @ self.X.T) + self.constant_feature

    @cached_property
    def _transposed(self) -> Matrix:
        return self.X.T.tocsr() if sparse.issparse(self.X) else self.X.T

    def scale_by(self, factor: float) -> Features:
        return Features(self.X * factor, self.constant_feature, self._memory_bytes)

    def select_samples(self, indices: Indices) -> Features:
        subset = Features(self.X[indices], self.constant_feature)
        subset.squared_norms = self.squared_norms[indices]
        return subset

    def get_rows(self, indexer: Indexer) -> Matrix:
        """Return ``X[indexer]``, without the copy that a full slice of a sparse matrix makes."""
        return self.X if indexer is ALL_SAMPLES else self.X[indexer]

    def get_gram_row(self, index: int) -> Floats:
        """Return the inner products of one sample with all samples. Do not modify the result."""
        if self.X.shape[0] <= MAX_GRAM_SAMPLES:
            return self._gram[index]
        if index in self._cache:
            self._cache.move_to_end(index)
            return self._cache[index]
        return self._cache_row(index, to_dense(self.X[index : index + 1] @ self._transposed)[0])

    def prefetch_gram_rows(self, index: int, scores: Floats) -> None:
        """If sample `index` is not cached, cache the uncached samples with the lowest `scores`.

        The product with a wide matrix is limited by memory bandwidth, so the extra rows cost
        little, and their samples are often selected in the next steps.
        """
        if self._n_prefetched < 2 or index in self._cache:
            return
        scores = scores.copy()
        scores[list(self._cache)] = np.inf
        indices = np.argpartition(scores, self._n_prefetched - 1)[: self._n_prefetched]
        block = self.X[indices] @ self._transposed
        for prefetched, products in zip(indices.tolist(), block, strict=True):
            if prefetched not in self._cache:
                self._cache_row(prefetched, products)

    def _cache_row(self, index: int, products: Floats) -> Floats:
        self._cache[index] = gram_row = products + self.constant_feature
        if len(self._cache) > self._capacity:
            self._cache.popitem(last=False)
        return gram_row
