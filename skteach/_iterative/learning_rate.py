"""The learning rate for ``eta0="auto"``."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skteach._iterative.linear.arrays import Floats, dot_outputs
from skteach._iterative.linear.losses import PiecewiseLinearLoss, decode_classes
from skteach._iterative.linear.problem import Problem

# The rate is limited so that the target is at least this number of average steps away. With a
# piecewise linear loss the steps do not shrink near the target, so all of them must be smaller.
MIN_STEPS_SMOOTH = 100
MIN_STEPS_PIECEWISE_LINEAR = 200
# The mean squared norm is capped at this multiple of the median, so that a few outliers, which a
# teacher can avoid, do not lower the rate.
MAX_MEAN_OVER_MEDIAN = 4
# The factors that `increase_learning_rate` tries, and its limit on ``learning_rate * alpha``.
RATE_FACTORS = 2.0 ** np.arange(8)[:, np.newaxis]
MAX_SHRINKAGE = 0.01


class NormStatistics(NamedTuple):
    """The norms that determine the size of an SGD step, over all samples so far."""

    n_samples: int
    mean_squared_norm: float  # Of a sample, multiplied by its weight.
    max_squared_norm: float
    mean_gradient_norm: float  # Of a sample's gradient at the target.

    def add_samples(self, problem: Problem, target_outputs: Floats) -> NormStatistics:
        squared_norms, weights = problem.features.squared_norms, problem.weights
        weighted_norms = squared_norms if weights is None else weights * squared_norms
        mean = maximum = float(weighted_norms.max())
        if problem.n_samples > 1:
            nonzero_weights = (weighted_norms > 0) * (1.0 if weights is None else weights)
            cap = MAX_MEAN_OVER_MEDIAN * _compute_weighted_median(weighted_norms, nonzero_weights)
            mean = float(min(np.average(weighted_norms, weights=weights), cap))
        if isinstance(problem.loss, PiecewiseLinearLoss):
            squared_gradients = 1.0 if weights is None else np.square(weights)
        else:
            output_gradients = problem.compute_output_gradients(target_outputs)
            squared_gradients = dot_outputs(output_gradients, output_gradients)
        gradient_norm = float(np.sqrt(squared_gradients * squared_norms).sum()) / problem.n_samples

        n_samples = self.n_samples + problem.n_samples
        fraction = problem.n_samples / n_samples
        return NormStatistics(
            n_samples,
            self.mean_squared_norm + fraction * (mean - self.mean_squared_norm),
            max(self.max_squared_norm, maximum),
            self.mean_gradient_norm + fraction * (gradient_norm - self.mean_gradient_norm),
        )


def compute_learning_rate(
    problem: Problem, norms: NormStatistics, distance: float, can_avoid_outliers: bool
) -> float:
    """Return the largest rate at which a step does not overshoot, and is small against `distance`.

    Unless the teacher `can_avoid_outliers`, a loss with an unbounded gradient must be stable on
    the sample with the largest norm.
    """
    loss = problem.loss
    uses_mean = can_avoid_outliers or loss.has_bounded_gradient
    squared_norm = norms.mean_squared_norm if uses_mean else norms.max_squared_norm
    max_rate, min_steps = loss.max_learning_rate, MIN_STEPS_SMOOTH
    if isinstance(loss, PiecewiseLinearLoss):
        max_rate, min_steps = max_rate * problem.label_scale, MIN_STEPS_PIECEWISE_LINEAR
    inverse_rate = squared_norm / max_rate + 2 * problem.alpha
    if distance > 0:
        inverse_rate = max(inverse_rate, min_steps * norms.mean_gradient_norm / distance)
    return float(1 / (inverse_rate or 1.0))


def increase_learning_rate(
    problem: Problem,
    rate: float,
    model: Floats,
    difference: Floats,
    outputs: Floats,
    target_outputs: Floats,
    n_steps: int,
) -> float:
    """Return `rate`, or a higher rate if the student cannot reach the target in `n_steps`.

    `model` and `outputs` are the student's, and `difference` is `model` minus the target. The
    result is safe only if every step that would increase the distance is skipped.
    """
    gradients = problem.compute_output_gradients(outputs)
    penalty_usefulness = problem.alpha * float(np.vdot(difference[:-1], model[:-1]))
    usefulness = dot_outputs(gradients, outputs - target_outputs) + penalty_usefulness
    difficulty = dot_outputs(gradients, gradients) * problem.features.squared_norms
    max_rate = MAX_SHRINKAGE / problem.alpha if problem.alpha else np.inf
    rates = np.minimum(rate * RATE_FACTORS, max_rate)
    decreases = np.maximum(usefulness - rates * (difficulty / 2), 0) * rates
    # The best rate for the first step is reduced, because later steps start closer to the target.
    new_rate = float(rates[decreases.sum(axis=1).argmax(), 0]) / n_steps**0.25
    if new_rate > rate and problem.n_samples > 1 and not problem.is_regression:
        # A majority class has small gradients, and favors a rate at which every sample of a rare
        # class overshoots. So the rate is limited to the highest optimal rate within each class.
        class_rates = np.zeros(max(len(gradients), 2))
        optimal_rates = usefulness / np.where(difficulty > 0, difficulty, np.inf)
        np.maximum.at(class_rates, decode_classes(problem.labels), optimal_rates)
        new_rate = float(class_rates.min(where=class_rates > 0, initial=new_rate))
    return max(rate, new_rate)


def _compute_weighted_median(values: Floats, weights: NDArray) -> float:
    order = values.argsort()
    cumulative_weights = weights[order].cumsum()
    return values[order[cumulative_weights.searchsorted(cumulative_weights[-1] / 2)]]
