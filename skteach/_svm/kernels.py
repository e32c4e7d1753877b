"""The four built-in kernels of ``SVC`` and ``SVR``, computed as matrix products."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.utils import check_array, gen_batches

from skteach._svm.points import ColumnLayout, Points

# The values of the ``kernel`` parameter that the solver supports.
KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid")
# A kernel matrix is computed in tiles of this many rows, which fit in the CPU cache.
TILE_SIZE = 256
# The Taylor series of 2**x, to each dtype's precision for abs(x) <= 0.5. The last term is 1.
EXP2_SERIES: dict[type, tuple] = {
    dtype: tuple(dtype(math.log(2) ** k / math.factorial(k)) for k in range(degree, -1, -1))
    for dtype, degree in ((np.float32, 7), (np.float64, 13))
}


def check_matrix(X: Any, estimator_name: str = "the SVM") -> Any:
    """Validate `X` as ``SVC`` does, but keep float32."""
    dtypes = [np.float64, np.float32]
    return check_array(X, accept_sparse="csr", dtype=dtypes, estimator=estimator_name)


def resolve_gamma(gamma: str | float, X: Any) -> float:
    """Return the value that ``SVC(gamma=gamma)`` uses when fitted on the validated matrix `X`."""
    if not isinstance(gamma, str):
        return float(gamma)
    n_samples, n_features = X.shape
    if gamma == "auto":
        return 1 / n_features
    if sparse.issparse(X):
        shift, batches = 0.0, [X.data]
    else:  # The shift avoids cancellation if the mean is large. Batches avoid a copy of X.
        shift = float(X[0].mean())
        batches = [X[batch] for batch in gen_batches(n_samples, 1 + 2**17 // n_features)]
    total = squares = 0.0
    for batch in batches:
        values = np.subtract(batch, shift, dtype=np.float64).ravel()
        total += values.sum()
        squares += np.einsum("i,i", values, values)  # Rounding in BLAS varies with its threads.
    total_variance = (squares - total**2 / (n_samples * n_features)) / n_samples
    return float(1 / total_variance) if total_variance > 0 else 1.0


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel function on the samples of one training matrix, and on new ones.

    Centring the samples leaves the RBF kernel unchanged, and changes only the intercept of a linear
    SVM. The other kernels are not centred.
    """

    name: str
    gamma: float
    degree: int
    coef0: float
    layout: ColumnLayout

    @classmethod
    def from_estimator(cls, svm: Any, gamma: float, X: Any, keep_intercept: bool = False) -> Self:
        """Return the kernel of `svm` for the validated training matrix `X`."""
        center = svm.kernel == "rbf" or (svm.kernel == "linear" and not keep_intercept)
        layout = ColumnLayout.from_samples(X, center)
        return cls(svm.kernel, gamma, int(svm.degree), float(svm.coef0), layout)

    @property
    def is_convex(self) -> bool:
        """Whether the kernel is positive semi-definite, so that all solvers find one optimum."""
        return self.name != "sigmoid" and (self.name != "poly" or self.coef0 >= 0)

    @property
    def batch_size(self) -> int:
        """The number of samples in a right operand. More of them share each sparse lookup."""
        return TILE_SIZE * (4 if self.layout.n_columns > 2 * TILE_SIZE else 2)

    @property
    def _argument_scale(self) -> float:
        """The factor that turns the argument of exp or tanh into an exponent of 2."""
        return 2 / math.log(2) if self.name in ("rbf", "sigmoid") else 1

    def prepare_points(
        self, X: Any, dtype: DTypeLike = np.float64, indices: NDArray | None = None
    ) -> Points:
        """Return a centred and scaled copy of the validated matrix `X`, or of ``X[indices]``."""
        X, indices = (X, np.arange(X.shape[0])) if indices is None else (X[indices], indices)
        scale = 1 if self.name == "linear" else math.sqrt(self.gamma * self._argument_scale)
        return self.layout.make_points(X, scale, dtype, indices)

    def prepare_float32_points(self, X: Any) -> Points:
        """Prepare `X` in float32, or in float64 if kernel values could overflow float32."""
        with np.errstate(over="ignore", invalid="ignore"):
            points = self.prepare_points(X, np.float32)
            return points if self.fits_float32(points) else self.prepare_points(X)

    def fits_float32(self, points: Points) -> bool:
        """Return True if the kernel values of `points` are far from overflowing float32."""
        return bool((self.bound_error(points, np.float32) < 1e20).all())

    def _get_compiled_params(self, dtype: np.dtype) -> tuple:
        """Return the argument `params` of `skteach._svm.compiled.products`."""
        coef0 = dtype.type(self.coef0 * self._argument_scale)
        return KERNEL_NAMES.index(self.name), self.degree, coef0, EXP2_SERIES[dtype.type]

    def __call__(self, left: Points, right: Points, buffer: NDArray | None = None) -> NDArray:
        """Return the kernel matrix, as a view of the flat array `buffer` if that is given."""
        from skteach._svm.compiled.products import fill_kernel

        size = len(left) * len(right)
        out = np.empty(size, left.dtype) if buffer is None else buffer[:size]
        out = out.reshape(len(left), len(right))
        fill_kernel(
            out, 0, left.arrays, right.inverted_arrays, self._get_compiled_params(out.dtype)
        )
        return out

    def subtract_product(self, total: NDArray, coef: NDArray, left: Points, right: Points) -> None:
        """Compute ``total -= coef @ self(left, right)`` in float64, without storing the matrix."""
        self._process_tiles(
            left, right, np.arange(len(coef)), coef, total, np.empty((0, 0), left.dtype), 0
        )

    def store_rows(
        self, matrix: NDArray, rows: NDArray, column: int, left: Points, right: Points
    ) -> None:
        """Write ``self(left[: len(rows)], right)`` to ``matrix[rows]``, from `column` on."""
        self._process_tiles(left, right, rows, np.empty(0), np.empty(0), matrix, column)

    def _process_tiles(self, left: Points, right: Points, rows: NDArray, *outputs: Any) -> None:
        from skteach._svm.compiled.products import process_tiles

        buffer = np.empty((min(len(rows), TILE_SIZE // 2), len(right)), left.dtype)
        params = self._get_compiled_params(left.dtype)
        process_tiles(left.arrays, right.inverted_arrays, params, buffer, rows, *outputs)

    def bound_error(self, points: Points, dtype: DTypeLike | None = None) -> NDArray:
        """Return e such that the rounding error of K[i, j] in `dtype` is below e[i] + e[j]."""
        squared_norms = 2 * points.half_norms.astype(np.float64)
        n_terms = 4 + points.dense.shape[1] + 2 * points.entry_counts
        if self.name == "poly":
            ulps = n_terms * (1 + self.degree) * (squared_norms + abs(self.coef0)) ** self.degree
        else:  # The exponential has a derivative of at most 1 here, and adds a few ulps of its own.
            ulps = n_terms * squared_norms + (self.name != "linear") * (4 + abs(self.coef0))
        return ulps * float(np.finfo(dtype or points.dtype).eps) / 2
