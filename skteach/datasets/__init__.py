"""The synthetic data sets of both papers, and the learners of the theorems."""

# The learners are defined here because a pickle stores the name of a class's defining module.
# Overriding __module__ instead would break inspect.getsource.

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from skteach._persistence.datasets import register_module_alias
from skteach._utils.sklearn_private import Interval
from skteach.datasets._base import BaseHypothesisClassifier
from skteach.datasets._constructions import make_all_but_one, make_stumps
from skteach.datasets._distributions import make_half_spheres, make_mixtures, make_two_gaussians

__all__ = [
    "AllButOneClassifier",
    "ThresholdClassifier",
    "make_all_but_one",
    "make_half_spheres",
    "make_mixtures",
    "make_stumps",
    "make_two_gaussians",
]

register_module_alias()


class ThresholdClassifier(BaseHypothesisClassifier):
    """Predict the second class where one feature exceeds a threshold.

    These are the thresholds on the line of Dasgupta et al. (2019), and the decision stumps of their
    Section 2.1. The training error is zero whenever a threshold separates the classes.

    Parameters
    ----------
    feature : int, default=0
        The index of the only feature that is used.
    position : float, default=0.5
        The relative position of the threshold between two adjacent training values, in [0, 1),
        where 0 is the lower value. It does not affect the training error.

    Attributes
    ----------
    threshold_ : float
        The threshold. It is infinite if the feature was constant.
    classes_ : ndarray of shape (2,)
        The class labels.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names, if all are strings.

    Examples
    --------
    >>> from skteach.datasets import ThresholdClassifier
    >>> ThresholdClassifier().fit([[-3], [-1], [2], [5]], [0, 0, 1, 1]).threshold_
    0.5
    """

    _parameter_constraints: dict = {
        "feature": [Interval(Integral, 0, None, closed="left")],
        "position": [Interval(Real, 0, 1, closed="left")],
    }

    def __init__(self, feature: int = 0, *, position: float = 0.5) -> None:
        self.feature = feature
        self.position = position

    def _fit_hypothesis(self, X: NDArray, class_codes: NDArray) -> None:
        if len(self.classes_) < 2:
            raise ValueError("ThresholdClassifier requires two classes, but y has one class.")
        if self.feature >= X.shape[1]:
            raise ValueError(
                f"feature={self.feature} is out of range: X has {X.shape[1]} features."
            )
        values, value_indices = np.unique(X[:, self.feature], return_inverse=True)
        # The change in the error count when the threshold moves above each value.
        error_changes = np.bincount(value_indices, 2 * class_codes - 1)
        if len(values) == 1:
            self.threshold_ = -np.inf if error_changes[0] > 0 else np.inf
            return
        best_index = np.cumsum(error_changes)[:-1].argmin()
        low, high = values[best_index : best_index + 2]
        threshold = (1 - self.position) * low + self.position * high
        self.threshold_ = float(np.clip(threshold, low, np.nextafter(high, low)))

    def _predict_positive(self, X: NDArray) -> NDArray:
        return X[:, self.feature] > self.threshold_


class AllButOneClassifier(BaseHypothesisClassifier):
    """Predict the first class for all samples, with at most one exception.

    This is the class H(S) of Section 2.2 of Dasgupta et al. (2019). The learner breaks ties in
    favour of an exception: it has none only if every candidate would increase the training error.
    If all labels are 0, the classes are assumed to be 0 and 1.

    Parameters
    ----------
    candidates : array-like of shape (n_candidates, n_features), default=None
        The samples that may be the exception: the paper's S. None means the training samples.

    Attributes
    ----------
    exception_ : ndarray of shape (n_features,) or None
        The sample for which the second class is predicted, if any.
    classes_ : ndarray of shape (2,)
        The class labels.
    n_features_in_ : int
        The number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names, if all are strings.

    Examples
    --------
    >>> from skteach.datasets import AllButOneClassifier, make_all_but_one
    >>> X, y, groups = make_all_but_one(6, n_groups=2)
    >>> learner = AllButOneClassifier(X[groups == 0])
    >>> learner.fit(X[:2], y[:2]).predict(X)
    array([0, 0, 1, 0, 0, 0])
    >>> learner.fit(X[:3], y[:3]).predict(X)
    array([0, 0, 0, 0, 0, 0])
    """

    _parameter_constraints: dict = {"candidates": ["array-like", None]}

    def __init__(self, candidates: Any = None) -> None:
        self.candidates = candidates

    def _fit_hypothesis(self, X: NDArray, class_codes: NDArray) -> None:
        if len(self.classes_) == 1:
            if self.classes_[0] != 0:
                raise ValueError(
                    f"If y has one class it must be 0, but it is {self.classes_.tolist()[0]!r}."
                )
            self.classes_ = np.array([0, 1], dtype=self.classes_.dtype)
        candidates = X if self.candidates is None else np.asarray(self.candidates)
        if candidates.shape[1:] != X.shape[1:] or not len(candidates):
            raise ValueError(
                f"candidates must be one or more samples with {X.shape[1]} features, like X, "
                f"got shape {candidates.shape}."
            )
        candidates = check_array(candidates, dtype=np.float64, input_name="candidates")
        # Equal samples get the same ID.
        ids = np.unique(np.vstack([X, candidates]), axis=0, return_inverse=True)[1].ravel()
        training_ids, candidate_ids = np.split(ids, [len(X)])
        # The decrease in the error count if each candidate becomes the exception.
        gains = np.bincount(training_ids, 2 * class_codes - 1, len(ids))[candidate_ids]
        self.exception_ = candidates[gains.argmax()].copy() if gains.max() >= 0 else None

    def _predict_positive(self, X: NDArray) -> NDArray:
        if self.exception_ is None:
            return np.zeros(len(X), dtype=bool)
        return (self.exception_ == X).all(axis=1)
