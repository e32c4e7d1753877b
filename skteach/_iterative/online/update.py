"""The update of a stream's target with one chunk.

The losses of past samples are approximated by a quadratic function with its minimum at the target.
The new target minimizes that function plus the losses of the chunk, which are then added to the
approximation. For the squared error, this is recursive least squares.
"""

from itertools import islice

import numpy as np

from skteach._iterative.linear.arrays import Floats, drop_zero_columns
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.hessian import Hessian
from skteach._iterative.linear.lbfgs import iterate_lbfgs
from skteach._iterative.linear.problem import Problem
from skteach._iterative.online.drift import ErrorRateTest
from skteach._iterative.online.summary import StreamSummary, smooth_problem

# L-BFGS stops after MAX_ITER iterations, or when one gives less than TOL of the total decrease.
MAX_ITER = 8
TOL = 0.01
# While a chunk's Hessian has at least the weight of the past samples', it is recomputed at the new
# target, in at most this many passes.
MAX_PASSES = 3
# On a few samples the L2 penalty is too weak to prevent overfitting, so a Gaussian prior is
# centered on the previous target. These are its precisions for an output.
CLASSIFICATION_PRIOR = 0.2
REGRESSION_PRIOR = 1e-3
# The gradient test assumes at least this fraction of the predicted gradient variance.
MIN_VARIANCE_FRACTION = 0.3
# A sample's Hessian is computed at the target of its time, and early targets are inaccurate. So in
# classification, a sample's weight is proportional to this power of its position in the stream.
RECENCY_POWER = 2
# After a reset the past keeps the weight of this number of samples, so that the next sample cannot
# be reconstructed from a pickled estimator.
N_SAMPLES_AFTER_RESET = 10


def update_target(
    summary: StreamSummary | None, target: Floats, problem: Problem, outputs: Floats
) -> tuple[Floats, Floats, StreamSummary]:
    """Return the new target, its outputs on the chunk, and the new summary.

    `outputs` are those of the previous `target`. `summary` is None for the first chunk.
    """
    summary = summary or StreamSummary.from_shape(problem.features.X.shape[1], len(outputs))
    past = summary.add_labels(problem, outputs)
    # After drift, reduce the weight of the past samples. If the error rate test has failed, also
    # reset the target to zero. During label shift, the drift tests are invalid.
    if past.n_samples and past.is_representative:
        if past.error_test.has_failed():
            past, target, outputs = _reset_summary(past), 0 * target, 0 * outputs
        else:
            past = _discount_drift(past, target, problem, outputs)
        # Reduce the weight of the past Hessian only if the class distribution is unchanged.
        if not problem.is_regression and past.class_distribution.is_unchanged():
            past_fraction = past.n_samples / (past.n_samples + problem.n_samples)
            past = past.scale_hessian(past_fraction**RECENCY_POWER)
    model = target
    for _ in range(MAX_PASSES):
        summary, smoothed = past.add_losses(problem, outputs)
        model, outputs = _minimize_with_past(smoothed, past, summary, target, model, outputs)
        if summary.hessian.total_weight < 2 * past.hessian.total_weight:
            break
    return model, outputs, summary if past.n_samples else summary.add_noise(problem)


def _reset_summary(summary: StreamSummary) -> StreamSummary:
    """Reduce the past to ``N_SAMPLES_AFTER_RESET`` samples, and restart both drift tests."""
    summary = summary.scale_by(min(1, N_SAMPLES_AFTER_RESET / summary.n_samples))
    gradient_test = summary.gradient_test._replace(statistics=0 * summary.gradient_test.statistics)
    error_test = ErrorRateTest.from_shape(len(summary.error_test.log_odds))
    return summary._replace(gradient_test=gradient_test, error_test=error_test)


def _discount_drift(
    summary: StreamSummary, target: Floats, problem: Problem, outputs: Floats
) -> StreamSummary:
    """Add a chunk to the gradient test, and reduce the past to its effective number of samples."""
    X, constant_feature = problem.features.X, problem.features.constant_feature
    sketch, penalty = summary.sketch_samples(X, problem.alpha * target[:-1].T, constant_feature)
    gradients = smooth_problem(problem, summary.mean_residual).compute_output_gradients(outputs)
    min_variance = 0.0
    if not problem.is_regression:  # The second derivative equals the predicted label variance.
        min_variance = MIN_VARIANCE_FRACTION * summary.hessian.total_weight / summary.n_samples
    test = summary.gradient_test.add_samples(sketch, gradients, penalty, min_variance)
    summary = summary._replace(gradient_test=test)
    fraction = test.estimate_effective_samples() / summary.n_samples
    has_drift = fraction < 1 and not summary.class_distribution.has_label_shift()
    return summary.scale_by(fraction) if has_drift else summary


def _minimize_with_past(
    problem: Problem,
    past: StreamSummary,
    summary: StreamSummary,
    target: Floats,
    model: Floats,
    outputs: Floats,
) -> tuple[Floats, Floats]:
    """Minimize the chunk's objective plus the quadratic of `past`, whose minimum is at `target`.

    `summary` includes the chunk, and provides the preconditioner. The search starts at `model`,
    which has these `outputs`. Return the approximate minimizer and its outputs.
    """
    X, constant_feature = problem.features.X, problem.features.constant_feature
    hessian = summary.hessian
    if problem.is_regression:
        prior = REGRESSION_PRIOR * hessian.total_weight / summary.n_samples
    else:
        prior = CLASSIFICATION_PRIOR * problem.mean_weight
    # The total variance of the features converts the prior on outputs to one on coefficients.
    variance = summary.median_sum_of_squares / hessian.total_weight
    variance *= np.count_nonzero(hessian.sums_of_squares)
    if constant_feature and not past.n_samples and problem.n_samples == 1:
        # The variance of one sample is a rounding error, which would disable the prior.
        variance = np.square(hessian.center).sum()
    damping = problem.alpha * past.n_samples + prior * variance  # A ridge toward the old target.
    penalty = problem.alpha * problem.n_samples  # A ridge toward zero.
    # The prior also applies to the intercept, which would diverge for a class with no samples yet.
    output_weights, center, squares, products = past.hessian
    center = center if past.n_samples else hessian.center
    past_hessian = Hessian(output_weights + prior, center, squares, products)
    full_model = None
    if hessian.cross_products is None and (nonzero := drop_zero_columns(X)):
        # Only the penalty affects features that are zero in the chunk, which has a closed form.
        columns, X_nonzero = nonzero
        full_model, active_rows = target.copy(), np.append(columns, -1)
        full_model[:-1] /= 1 + penalty / (squares + (damping or 1.0))[:, np.newaxis]
        problem = problem._replace(features=Features(X_nonzero, constant_feature))
        target, model = target[active_rows], model[active_rows]
        hessian = hessian.select_features(columns)
        past_hessian = past_hessian.select_features(columns)

    def multiply_quadratic(step: Floats) -> Floats:
        product = past_hessian.multiply_step(step)
        product[:-1] += (damping + penalty) * step[:-1]
        return product

    gradient = penalty * target
    gradient[-1] = 0
    if model is not target:
        gradient += multiply_quadratic(model - target)
    precondition = hessian.make_preconditioner(damping + penalty, constant_feature)
    iterations = iterate_lbfgs(problem, model, outputs, precondition, multiply_quadratic, gradient)
    total_decrease, max_iter = 0.0, min(MAX_ITER, problem.n_samples)
    for model, outputs, decrease in islice(iterations, max_iter):  # noqa: B007
        total_decrease += decrease
        if decrease < TOL * total_decrease:
            break
    if full_model is None:
        return model, outputs
    full_model[active_rows] = model
    return full_model, outputs
