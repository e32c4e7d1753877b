"""The base class of the three regressors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from skteach._iterative.estimators.base import BaseTeacherSGD
from skteach._iterative.linear.arrays import Floats
from skteach._iterative.linear.losses import REGRESSION_LOSSES, Loss


@dataclass(eq=False, repr=False)
class BaseTeacherSGDRegressor(RegressorMixin, BaseTeacherSGD):
    """Adds the regression losses and ``predict``."""

    loss: str = "squared_error"

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Continue teaching the student, with one chunk of a stream as the pool.

        A call takes at most one step for each sample. Unless ``tol=0``, it stops when no sample is
        useful. The target adapts to drift. A chunk whose weights are all zero is skipped.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The chunk.
        y : array-like of shape (n_samples,)
            The regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Multiplies the loss of each sample.

        Returns
        -------
        self : object
            The fitted estimator. If the call raises an exception, the estimator is unchanged.
        """
        return self._partial_fit(X, y, None, sample_weight)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the regression target of each sample.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions.
        """
        return self._compute_outputs(X)

    def _encode_labels(
        self, y: NDArray, weights: Floats | None, classes: ArrayLike | None, reset: bool
    ) -> tuple[Loss, Floats, Floats | None]:
        if y.dtype != np.float64:
            y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        return REGRESSION_LOSSES[self.loss], y[np.newaxis], weights
