"""The methods of `skteach.TeachingSetRegressor`."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.metaestimators import available_if

from skteach._selection.estimators.base import check_can_stream
from skteach._selection.estimators.prediction import BaseTeachingPredictor, LearnerScoreMixin
from skteach._selection.estimators.validation import get_estimator_tags
from skteach._selection.teaching import REGRESSION_STRATEGIES
from skteach._utils.sklearn_private import SVR, StrOptions


class BaseTeachingRegressor(LearnerScoreMixin, RegressorMixin, BaseTeachingPredictor):
    _parameter_constraints = BaseTeachingPredictor._parameter_constraints | {
        "strategy": [StrOptions(set(REGRESSION_STRATEGIES))]
    }

    def _get_learner(self) -> Any:
        return SVR() if self.estimator is None else self.estimator

    def _is_regression(self) -> bool:
        return True

    @available_if(check_can_stream)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Add to the teaching set from a further chunk, as :class:`TeachingSetSelector` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            A chunk, in the same container type as the others.
        y : array-like of shape (n_samples,)
            Its regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            As in :meth:`fit`.
        **params : dict
            Passed to the learner's ``fit``. They apply to all chunks, and cannot be per-sample.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return super().partial_fit(X, y, sample_weight=sample_weight, **params)

    def predict(self, X: Any, **params: Any) -> Any:
        """Predict as ``estimator_`` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.
        **params : dict
            Passed to the learner's ``predict``, such as a Gaussian process's ``return_std=True``,
            or routed if metadata routing is enabled.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions, with whatever else `params` ask for.
        """
        if params and get_config()["enable_metadata_routing"]:
            params = process_routing(self, "predict", **params)["estimator"]["predict"]
        return self._call_learner("predict", X, **params)

    def transform(self, X: Any) -> NDArray:
        """Return the predictions as one column, for every sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        predictions : ndarray of shape (n_samples, 1)
            The predictions.
        """
        return np.reshape(self.predict(X), (-1, 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if learner_tags := get_estimator_tags(self._get_learner()).regressor_tags:
            tags.regressor_tags.poor_score = learner_tags.poor_score
        return tags
