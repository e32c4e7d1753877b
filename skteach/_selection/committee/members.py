"""The members of ``committee="auto"``: one learner with sharp boundaries, and one with smooth ones.

They take the output of `encode_features`. On the benchmarks a third member, whether nearest
neighbours, a linear model or a small network, costs time and gives no better set.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils import gen_batches

from skteach._selection.learners.class_weights import get_class_weight_setting
from skteach._selection.pool import Pool
from skteach._selection.target.auxiliary import BOOSTING_PARAMS, is_boosting_cheap

N_TREES = 30
N_KERNEL_FEATURES = 200
# Standardised values are clipped at this magnitude, so that outliers do not dominate distances.
MAX_DEVIATION = 6


class _KernelFeatures(Nystroem, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """RBF features of clipped input, computed in blocks and in the precision of `dtype`."""

    def __init__(self, gamma: float, dtype: type, random_state: int | None = None) -> None:
        super().__init__(gamma=gamma, n_components=N_KERNEL_FEATURES, random_state=random_state)
        self.dtype = dtype

    def fit(self, X: NDArray, y: Any = None) -> Any:
        return super().fit(X.clip(-MAX_DEVIATION, MAX_DEVIATION))

    def transform(self, X: NDArray) -> NDArray:
        centers, mixing = (
            self.components_.astype(self.dtype),
            self.normalization_.T.astype(self.dtype),
        )
        result: NDArray = np.empty((len(X), len(centers)), self.dtype)
        for batch in gen_batches(len(X), 1024):
            rows = X[batch].clip(-MAX_DEVIATION, MAX_DEVIATION).astype(self.dtype)
            exponents = rows @ (2 * self.gamma * centers.T)
            exponents -= self.gamma * np.vecdot(rows, rows)[:, None]
            exponents -= self.gamma * np.vecdot(centers, centers)
            np.matmul(np.exp(exponents, out=exponents), mixing, out=result[batch])
        return result


def make_default_members(pool: Pool, n_features: int, estimator: Any) -> dict[str, Any]:
    """Return the members by name. They have the class weights of the user's `estimator`."""
    boosting = BOOSTING_PARAMS | {"max_iter": N_TREES, "max_bins": 63}
    if pool.is_regression:  # Ridge rounds y to the precision of its features.
        kernel = make_pipeline(_KernelFeatures(1 / n_features, np.float64), Ridge(alpha=0.1))
        return {"trees": HistGradientBoostingRegressor(**boosting), "kernel": kernel}

    weights = get_class_weight_setting(estimator)
    if isinstance(weights, np.ndarray):
        weights = dict(zip(pool.classes.tolist(), weights.tolist(), strict=False))
    # The boosted trees look up a dict's keys by class index, and not by label.
    if is_boosting_cheap(len(pool.classes), n_features) and not isinstance(weights, dict):
        trees = HistGradientBoostingClassifier(class_weight=weights, **boosting)
    else:
        trees = ExtraTreesClassifier(N_TREES, min_samples_leaf=3, class_weight=weights)
    linear = LogisticRegression(C=10, max_iter=50, class_weight=weights)
    return {
        "trees": trees,
        "kernel": make_pipeline(_KernelFeatures(1 / n_features, np.float32), linear),
    }
