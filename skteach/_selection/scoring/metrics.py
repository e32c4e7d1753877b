"""Metrics that also return their sampling error, so that paired scores can be compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# This fraction of the variance of y is added to the squared error in `compute_bias_fraction`, since
# the bias of a nearly exact fit is immaterial.
MIN_RELATIVE_ERROR = 0.01


@dataclass(frozen=True)
class Score:
    """A score, and its sampling error as independent terms: one for each sample or group.

    Subtracting two scores of the same samples cancels the error that they share.
    """

    value: float
    error_terms: NDArray | float = 0.0
    upper_bound: float | None = None  # For `add_clipped`. None means that it is inferred.

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + other.value, self.error_terms + other.error_terms)

    def __sub__(self, other: Self) -> Self:
        return self + other * -1

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.value * factor, self.error_terms * factor)

    def add_clipped(self, gain: Self) -> Self:
        """Return the sum, clipped to the score's upper bound.

        The inferred bound is 0 for a value up to 0, such as a negated loss, and 1 for one up to 1.
        """
        inferred = 0.0 if self.value <= 0 else 1.0 if self.value <= 1 else np.inf
        bound = inferred if self.upper_bound is None else self.upper_bound
        return type(self)(
            min(self.value + gain.value, bound), self.error_terms + gain.error_terms, bound
        )

    @property
    def std(self) -> float:
        """The standard error."""
        return float(np.linalg.norm(self.error_terms))


def compute_accuracy(is_correct: NDArray, weights: NDArray) -> Score:
    """Return the accuracy. `weights` must sum to 1."""
    value = float(np.clip(weights @ is_correct, 0, 1))
    return Score(value, weights * (is_correct - value))


def compute_r2(residuals: NDArray, y: NDArray, weights: NDArray) -> Score:
    """Return the coefficient of determination. `weights` must sum to 1."""
    squared_errors, squared_deviations = np.square(residuals, dtype=float), (y - weights @ y) ** 2
    if not np.ptp(y):  # scikit-learn's convention for a constant target.
        return Score(float(not squared_errors.any()))
    variance = weights @ squared_deviations
    ratio = float(weights @ squared_errors / variance)
    return Score(1 - ratio, weights * (ratio * squared_deviations - squared_errors) / variance, 1.0)


def compute_relative_absolute_error(residuals: NDArray, y: NDArray, weights: NDArray) -> Score:
    """Return 1 minus the squared ratio of the mean absolute error to that of the median of `y`.

    For normal data this equals R². `y` must not be constant, and `weights` must sum to 1.
    """
    errors, deviations = np.abs(residuals), np.abs(y - np.median(y))
    ratio = float(weights @ errors / (mean_deviation := weights @ deviations))
    terms = 2 * ratio * weights * (ratio * deviations - errors) / mean_deviation
    return Score(1 - ratio**2, terms, 1.0)


def compute_bias_fraction(residuals: NDArray, y: NDArray, weights: NDArray) -> Score:
    """Return the fraction of the squared error that is due to the mean residual, with its sign.

    It is near 0 for a learner that fits the mean, and about -0.6 for the 0.9-quantile of normal
    noise. `y` must not be constant, and `weights` must sum to 1.
    """
    squares = residuals**2 + MIN_RELATIVE_ERROR * (y - weights @ y) ** 2
    mean, mean_square = weights @ residuals, weights @ squares
    value = float(mean * abs(mean) / mean_square)
    return Score(
        value,
        weights
        * (2 * abs(mean) * (residuals - mean) - value * (squares - mean_square))
        / mean_square,
    )


def _group_ties(scores: NDArray, is_positive: NDArray, weights: NDArray) -> tuple[NDArray, ...]:
    """Return each sample's dense rank, and the positive and the negative weight at each rank."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return ranks, *(np.bincount(ranks, weights * mask) for mask in (is_positive, ~is_positive))


def compute_roc_auc(scores: NDArray, is_positive: NDArray, weights: NDArray) -> Score:
    """Return the area under the ROC curve, with the error terms of DeLong et al. (1988)."""
    ranks, positives, negatives = _group_ties(scores, is_positive, weights)
    n_positive, n_negative = positives.sum(), negatives.sum()
    negatives_below = (negatives.cumsum() - negatives / 2) / n_negative
    positives_above = 1 - (positives.cumsum() - positives / 2) / n_positive
    value = float(positives @ negatives_below / n_positive)
    if_positive = (negatives_below - value) / n_positive
    if_negative = (positives_above - value) / n_negative
    return Score(value, weights * np.where(is_positive, if_positive[ranks], if_negative[ranks]))


def compute_average_precision(scores: NDArray, is_positive: NDArray, weights: NDArray) -> Score:
    """Return the average precision. An error term is the derivative by a sample's log weight."""
    positive_weight = weights[is_positive].sum()
    ranks, positives, negatives = _group_ties(-scores, is_positive, weights / positive_weight)
    n_above = (positives + negatives).cumsum()
    precisions = positives.cumsum() / n_above
    value = float(positives @ precisions)
    if_positive, if_negative = (
        (positives * (label - precisions) / n_above)[::-1].cumsum()[::-1] for label in (1, 0)
    )
    gradient = np.where(is_positive, (if_positive + precisions - value)[ranks], if_negative[ranks])
    return Score(value, gradient * weights / positive_weight)
