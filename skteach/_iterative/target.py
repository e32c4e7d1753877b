"""The target model that the ``target`` parameter specifies, and validation of given models."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from skteach._iterative.linear.arrays import Floats, Matrix, compute_outputs, stack_rows, to_dense
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.losses import (
    count_outputs,
    decode_classes,
    decode_labels,
    encode_classes,
)
from skteach._iterative.linear.optimizer import minimize_objective
from skteach._iterative.linear.problem import Problem
from skteach._utils.warning_filters import suppress_warnings

# Limits on the dense subsample on which a target estimator is verified to be linear.
MAX_VERIFIED_SAMPLES = 1000
MAX_VERIFIED_ENTRIES = 2**20


def compute_target(
    target: Any, problem: Problem, classes: NDArray | None, feature_names: NDArray | None
) -> Floats:
    """Return the model that the parameter `target` specifies for the samples of `problem`."""
    X = problem.features.X
    if target is None:
        return minimize_objective(_add_missing_classes(problem))
    if isinstance(target, tuple | list):
        model = validate_model(target, len(problem.labels), X.shape[1], "target")
    else:
        estimator = target if is_fixed_target(target) else _fit_clone(target, problem, classes)
        model = _extract_model(estimator, X, classes, feature_names)
    check_intercept(model, problem, "target")
    return model


def is_fixed_target(target: Any) -> bool:
    """Return True if the parameter `target` specifies a model that is independent of the data."""
    return isinstance(target, tuple | list | FrozenEstimator)


def check_intercept(model: Floats, problem: Problem, name: str) -> None:
    if not problem.features.constant_feature and model[-1].any():
        raise ValueError(f"{name} has the intercept {model[-1]}, but fit_intercept=False.")


def validate_coefficients(values: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    """Return `values` as a finite array of `shape`. The input may omit axes of length 1."""
    try:
        array = np.asarray(to_dense(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers of shape {shape}.") from error
    if array.ndim == 0 and len(shape) == 1:
        array = np.full(shape, array)
    if array.squeeze().shape != tuple(length for length in shape if length != 1):
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array.reshape(shape)


def validate_model(pair: Any, n_outputs: int, n_features: int, name: str) -> Floats:
    """Return a ``(coef, intercept)`` pair in scikit-learn's shapes as one model array."""
    if len(pair) != 2:
        raise ValueError(f"{name} must be a (coef, intercept) pair, but has {len(pair)} items.")
    coef = validate_coefficients(pair[0], (n_outputs, n_features), f"The coef of {name}")
    intercept = validate_coefficients(pair[1], (n_outputs,), f"The intercept of {name}")
    return np.ascontiguousarray(np.vstack([coef.T, intercept]))


def _fit_clone(estimator: Any, problem: Problem, classes: NDArray | None) -> Any:
    completed = _add_missing_classes(problem)
    X = completed.features.X.copy()  # An estimator with copy_X=False would modify the pool.
    y = decode_labels(completed.labels, classes).copy()
    if problem.weights is None:
        return clone(estimator).fit(X, y)
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(
            f"target={estimator!r} does not accept sample_weight, so it cannot apply sample_weight "
            "or class_weight. Fit it separately, and pass it in a FrozenEstimator."
        )
    return clone(estimator).fit(X, y, sample_weight=completed.weights)


def _extract_model(
    estimator: Any, X: Matrix, classes: NDArray | None, feature_names: NDArray | None
) -> Floats:
    """Return the model of a fitted estimator, after checking that it is linear and matches `X`."""
    if not hasattr(estimator, "coef_"):
        raise ValueError(f"target must be a fitted linear model, but {estimator!r} has no coef_.")
    fitted_classes = getattr(estimator, "classes_", [])
    if not np.array_equal(fitted_classes, [] if classes is None else classes):
        expected = "a regressor" if classes is None else f"a classifier of the classes {classes}"
        raise ValueError(
            f"target must be {expected}, but {estimator!r} has the classes {fitted_classes}."
        )
    names = getattr(estimator, "feature_names_in_", None)
    if not (names is None or feature_names is None or np.array_equal(names, feature_names)):
        raise ValueError(f"target was fitted on the columns {names}, but X has {feature_names}.")

    pair = estimator.coef_, getattr(estimator, "intercept_", 0.0)
    model = validate_model(pair, count_outputs(classes), X.shape[1], "target")
    n_samples = min(X.shape[0], MAX_VERIFIED_SAMPLES, 5 + MAX_VERIFIED_ENTRIES // X.shape[1])
    X_subsample = to_dense(X[np.linspace(0, X.shape[0] - 1, n_samples).astype(np.intp)])
    with suppress_warnings():  # X_subsample has no feature names, but they were compared above.
        is_linear = _has_same_predictions(model, estimator, X_subsample, classes)
    if not is_linear:
        raise ValueError(
            f"target={estimator!r} cannot be taught: its outputs are not X @ coef_.T + intercept_, "
            "with one row of coef_ for each output and the largest output as the predicted class."
        )
    return model


def _has_same_predictions(
    model: Floats, estimator: Any, X: Floats, classes: NDArray | None
) -> bool:
    outputs = compute_outputs(X, model)
    tolerance = 1e-4 * compute_outputs(np.abs(X), np.abs(model))
    method = getattr(estimator, "predict" if classes is None else "decision_function", None)
    if method is not None:
        expected = np.reshape(method(X), (len(X), -1)).T
        if expected.shape != outputs.shape or (np.abs(expected - outputs) > tolerance).any():
            return False
    if classes is None:
        return True
    if len(outputs) == 1:
        outputs = np.vstack([np.zeros_like(outputs), outputs])
    is_predicted = classes[:, None] == np.ravel(estimator.predict(X))
    is_maximum = outputs >= outputs.max(axis=0) - 2 * tolerance.max(axis=0)
    return bool((is_predicted & is_maximum).any(axis=0).all())


def _add_missing_classes(problem: Problem) -> Problem:
    """Add a sample with a small weight, at the mean of ``X``, for each class that has no sample.

    Otherwise the objective has no minimum, because the intercept of that class diverges.
    """
    if problem.is_regression:
        return problem
    n_classes = max(len(problem.labels), 2)
    missing = np.flatnonzero(np.bincount(decode_classes(problem.labels), minlength=n_classes) == 0)
    if not len(missing):
        return problem
    X = problem.features.X
    means = np.tile(np.asarray(X.mean(axis=0)), (len(missing), 1))
    weights = np.ones(problem.n_samples) if problem.weights is None else problem.weights
    return problem._replace(
        features=Features(stack_rows([X, means]), problem.features.constant_feature),
        labels=np.hstack([problem.labels, encode_classes(missing, n_classes)]),
        weights=np.append(weights, np.full(len(missing), weights.min() / 2)),
    )
