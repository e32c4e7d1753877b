"""Linear models in the teacher's features that reproduce given outputs."""

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import safe_sparse_dot

from skteach._iterative.linear.arrays import Floats, Matrix, to_dense

# The number of probes is PROBES_PER_FEATURE * n_features, clipped to [MIN_PROBES, MAX_PROBES].
PROBES_PER_FEATURE = 4
MIN_PROBES = 100
MAX_PROBES = 2000


class LeastSquaresSolver:
    """Fits models to outputs on the *probes*, a random subset of `X` that is factorized once."""

    def __init__(self, X: Matrix, rng: np.random.Generator) -> None:
        n_samples, n_features = X.shape
        n_probes = min(n_samples, MAX_PROBES, max(MIN_PROBES, PROBES_PER_FEATURE * n_features))
        self.probe_indices = np.sort(rng.choice(n_samples, n_probes, replace=False))
        self._X = X[self.probe_indices]
        # The model always has an intercept, because the teacher's features may be shifted.
        # Centering removes it from the factorization.
        self._center = np.asarray(self._X.mean(axis=0))
        self._is_dual = n_features > n_probes
        if self._is_dual:
            gram = safe_sparse_dot(self._X, self._X.T, dense_output=True)
            rounding_error = 1e-12 * gram.trace()
            gram -= gram.mean(axis=0)
            gram -= gram.mean(axis=1, keepdims=True)
            self._inverse = linalg.pinvh(gram, atol=rounding_error)
        else:
            self._inverse = linalg.pinv(to_dense(self._X) - self._center, rtol=1e-6)

    def fit_model(self, probe_outputs: Floats) -> Floats:
        """Return the minimum-norm least-squares model."""
        means = probe_outputs.mean(axis=1)
        coef = self._inverse @ (probe_outputs.T - means)
        if self._is_dual:
            coef = self._X.T @ (coef - coef.mean(axis=0))
        return np.vstack([coef, means - self._center @ coef])
