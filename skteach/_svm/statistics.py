"""Extending a subset until it has the statistics from which an SVM estimator derives parameters.

Each statistic is the mean of a per-sample *term*. The terms are centred on all samples, so a subset
has the statistic of all samples when its terms sum to zero. They are scaled so that their mean is a
relative error.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms

# A statistic is restored at this relative error, which moves decision values by about libsvm's tol.
MAX_RELATIVE_ERROR = 2e-4
# One step adds at most this fraction of the set, since later samples suit a different residual.
MAX_STEP_FRACTION = 0.03


def list_parameter_terms(svm: Any, X: Any, y: NDArray) -> list[NDArray]:
    """Return the terms of the statistics on which the unresolved parameters of `svm` depend."""
    terms = [compute_gamma_terms(X)] if svm.gamma == "scale" and svm.kernel != "linear" else []
    is_balanced = getattr(svm, "class_weight", None) == "balanced"
    return [*terms, compute_class_terms(y)] if is_balanced else terms


def compute_gamma_terms(X: Any) -> NDArray:
    """Return the terms of ``X.mean()`` and ``X.var()``, which determine ``gamma="scale"``."""
    if sparse.issparse(X):
        X = X.astype(np.float64)
    else:  # The shift avoids cancellation if the mean is large.
        X = np.subtract(X, X[0].mean(), dtype=np.float64)
    means, squares = np.asarray(X.mean(axis=1)).ravel(), row_norms(X, squared=True) / X.shape[1]
    mean = means.mean()
    return _normalize_moments(
        (means - mean)[:, None], (squares - (2 * means - mean) * mean)[:, None]
    )


def compute_feature_terms(X: NDArray) -> NDArray:
    """Return the terms of each feature's mean and variance, which determine most scalers."""
    deviations = X - X.mean(axis=0, dtype=np.float64)
    return _normalize_moments(deviations, deviations**2)


def _normalize_moments(deviations: NDArray, squares: NDArray) -> NDArray:
    variances = squares.mean(axis=0)
    scales = np.where(variances > 0, variances, np.inf)
    return np.hstack(
        [deviations / np.sqrt(scales), (squares - variances) / scales], dtype=np.float32
    )


def compute_class_terms(y: NDArray) -> NDArray:
    """Return the terms of the class fractions, which determine ``class_weight="balanced"``."""
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return (np.diag(len(y) / counts) - 1).astype(np.float32)[codes]


def find_extreme_samples(X: Any) -> NDArray:
    """Return the samples with each feature's extremes, which determine ranges and categories."""
    return np.union1d(np.ravel(X.argmin(axis=0)), np.ravel(X.argmax(axis=0)))


def restore_statistics(terms: NDArray, is_selected: NDArray, max_size: int) -> NDArray:
    """Return the mask `is_selected` with further samples, chosen so that `terms` sum to about 0.

    Each step adds the samples that most reduce the norm of the sum, up to `max_size` in all.
    """
    is_selected, squared_norms = is_selected.copy(), row_norms(terms, squared=True)
    residual, size = terms[is_selected].sum(axis=0, dtype=np.float64), int(is_selected.sum())
    while size < max_size and np.abs(residual).max(initial=0) > MAX_RELATIVE_ERROR * size:
        changes = 2 * (terms @ residual.astype(terms.dtype)) + squared_norms
        candidates = np.flatnonzero((changes < 0) & ~is_selected)
        if not len(candidates):
            break
        count = min(1 + int(MAX_STEP_FRACTION * size), len(candidates), max_size - size)
        best = candidates[np.argpartition(changes[candidates], count - 1)[:count]]
        best = best[np.argsort(changes[best], kind="stable")]
        residuals = residual + terms[best].cumsum(axis=0, dtype=np.float64)
        last = row_norms(residuals, squared=True).argmin()
        is_selected[best[: last + 1]], residual, size = True, residuals[last], size + last + 1
    return is_selected
