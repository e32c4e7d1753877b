"""Minimization of the student's objective, which gives the default target of ``fit``.

scikit-learn has no solver for the hinge loss or the absolute error with an L2 penalty and an
unpenalized intercept that scales to many samples, so this routine handles every loss.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse

from skteach._iterative.linear.arrays import Floats, Matrix, compute_outputs, drop_zero_columns
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.hessian import Hessian
from skteach._iterative.linear.lbfgs import iterate_lbfgs
from skteach._iterative.linear.losses import PiecewiseLinearLoss
from skteach._iterative.linear.problem import Problem

# With more features than this, the preconditioner is diagonal.
MAX_FULL_HESSIAN_FEATURES = 1024
# A piecewise linear loss is minimized with each smoothing in turn, from the previous solution.
SMOOTHING_SCHEDULE = (1.0, 1e-1, 1e-2, 1e-3)
# An output counts as constant if that schedule reduces its standard deviation below this fraction.
CONSTANT_OUTPUT_RATIO = 0.1
# L-BFGS stops when an iteration gains less than this fraction of a constant model's objective.
TOL = 1e-9
# The iteration limits of successive L-BFGS runs. The preconditioner is recomputed before each run.
MAX_ITER_PER_RUN = (10, 1000)


def minimize_objective(problem: Problem) -> Floats:
    """Return the model that minimizes the objective, except as `_replace_constant_outputs` says."""
    X, constant_feature = problem.features.X, problem.features.constant_feature
    model = np.zeros((X.shape[1] + 1, len(problem.labels)))
    if sparse.issparse(X) and (nonzero := drop_zero_columns(X)):
        # With hashed features most columns are empty, and their coefficients are zero.
        columns, X_nonzero = nonzero
        reduced = problem._replace(features=Features(X_nonzero, constant_feature))
        model[np.append(columns, -1)] = minimize_objective(reduced)
        return model

    if problem.is_regression:
        model[-1] = constant_feature * np.average(problem.labels[0], weights=problem.weights)
    min_decrease = TOL * problem.compute_losses(compute_outputs(X, model)).sum()
    if not isinstance(problem.loss, PiecewiseLinearLoss):
        return _minimize_smooth(problem, model, min_decrease)
    solutions = []
    for smoothing in SMOOTHING_SCHEDULE:
        loss = replace(problem.loss, smoothing=smoothing * problem.label_scale)
        model = _minimize_smooth(problem._replace(loss=loss), model, min_decrease)
        solutions.append(model)
    return _replace_constant_outputs(X, model, solutions[0])


def _minimize_smooth(problem: Problem, model: Floats, min_decrease: float) -> Floats:
    X, constant_feature = problem.features.X, problem.features.constant_feature
    ridge = problem.alpha * problem.n_samples
    penalties = np.append(np.full(X.shape[1], ridge), 0)[:, np.newaxis]
    outputs = compute_outputs(X, model)
    for max_iter in MAX_ITER_PER_RUN:
        weights = problem.apply_weights(problem.loss.compute_hessian(outputs, problem.labels))
        hessian = Hessian.from_shape(X.shape[1], len(problem.labels))
        hessian = hessian.add_samples(X, constant_feature, weights, MAX_FULL_HESSIAN_FEATURES)
        precondition = hessian.make_preconditioner(ridge, constant_feature)
        iterations = iterate_lbfgs(
            problem, model, outputs, precondition, lambda step: penalties * step, penalties * model
        )
        for model, outputs, decrease in islice(iterations, max_iter):  # noqa: B007
            if decrease <= min_decrease:
                break
    return model


def _replace_constant_outputs(X: Matrix, model: Floats, smooth_model: Floats) -> Floats:
    """Return a multiclass `model` with its constant outputs taken from `smooth_model`.

    If no hyperplane separates a class from the rest, its hinge loss is minimal at the constant
    output -1. All such classes tie, and the noise of the last SGD steps would decide between them.
    The outputs for a smoothed hinge loss still rank the samples.
    """
    if model.shape[1] == 1:
        return model
    std, smooth_std = (compute_outputs(X, each).std(axis=1) for each in (model, smooth_model))
    return np.where(std < CONSTANT_OUTPUT_RATIO * smooth_std, smooth_model, model)
