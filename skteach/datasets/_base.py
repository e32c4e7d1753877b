"""The base class of the learners in the theorems of Dasgupta et al. (2019)."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skteach._utils.sklearn_private import fit_context


class BaseHypothesisClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that minimises the training error over a small hypothesis class."""

    classes_: NDArray

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Select a hypothesis with the minimum number of training errors.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels, of at most two classes.

        Returns
        -------
        self : object
            The fitted learner.
        """
        fitted = copy.copy(self)  # If validation fails, self must remain unchanged.
        X_checked, labels = validate_data(fitted, X, y, dtype=np.float64)
        check_classification_targets(labels)
        fitted.classes_, class_codes = np.unique(labels, return_inverse=True)
        if (n_classes := len(fitted.classes_)) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {n_classes} classes."
            )
        fitted._fit_hypothesis(X_checked, class_codes)
        self.__dict__ = fitted.__dict__
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """Apply the selected hypothesis.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predicted classes.
        """
        check_is_fitted(self)
        X_checked = validate_data(self, X, dtype=np.float64, reset=False)
        return self.classes_[self._predict_positive(X_checked).astype(np.intp)]

    def _fit_hypothesis(self, X: NDArray, class_codes: NDArray) -> None:
        """Set the fitted attributes. `class_codes` holds indices into ``classes_``."""
        raise NotImplementedError

    def _predict_positive(self, X: NDArray) -> NDArray:
        """Return a mask of the samples that are predicted as ``classes_[1]``."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        return tags
