"""The methods of `skteach.TeachingSetSampler`."""

from typing import Any

import numpy as np

from skteach._selection.estimators.base import BaseClassificationSet
from skteach._selection.estimators.validation import check_labels
from skteach._selection.pool import check_weights
from skteach._selection.routing import route_params


class BaseTeachingSampler(BaseClassificationSet):
    # Tells imbalanced-learn's ensembles that there is no sampling_strategy to set.
    _sampling_type = "bypass"

    def fit_resample(
        self, X: Any, y: Any, sample_weight: Any = None, **params: Any
    ) -> tuple[Any, ...]:
        """Choose a teaching set for a learner that is fitted without weights, and return it.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training data, in any form that the learner takes.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Samples of weight zero are never chosen. All other weights must be equal.
        **params : dict
            As in :meth:`fit`.

        Returns
        -------
        X_selected : array-like of shape (n_selected, ...)
            The chosen samples, in the container type of `X`.
        y_selected : array-like of shape (n_selected,)
            Their labels.
        """
        if sample_weight is not None:
            is_regression = self._is_regression()
            labels = check_labels(X, y, is_regression)
            sample_weight = check_weights(sample_weight, labels, is_regression)
            if np.isin(sample_weight, (0, sample_weight.max())).all():
                sample_weight = np.sign(sample_weight)
        weights = route_params(self, self._get_learner(), sample_weight, params).learner_weights
        if weights is not None and not np.isin(weights, (0, 1)).all():
            raise ValueError(
                "TeachingSetSampler cannot pass sample_weight to the next pipeline step, so it "
                f"takes only weights of 0 and 1, but got {np.setdiff1d(weights, (0, 1))[0]}. For a "
                "weighted fit, end the pipeline in TeachingSetSelector(learner) or "
                "TeachingSetRegressor(learner), or set the learner's class_weight."
            )
        return super().fit_resample(X, y, sample_weight, **params)
