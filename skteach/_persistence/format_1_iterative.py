"""Loading of iterative teachers in format 1 (releases 0.1.0 to 0.3.0).

Those pickles name private classes in modules that no longer exist, and store a reservoir of
samples. This module is registered under the old module names, and replaces the reservoir with a
summary.
"""

import importlib
import sys
from collections import namedtuple
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skteach._persistence.iterative_state import (
    Record,
    create_stream_state,
    get_transformer_params,
    pack_record,
)
from skteach._persistence.sklearn_objects import upgrade_sklearn_objects

# A smaller reservoir than this is too small to estimate the Hessian of a longer stream.
MIN_RESERVOIR_SIZE = 30

# The classes that the pickles name, with their original names and fields.
Memory = namedtuple(
    "Memory", "seed sizes reservoir n_rows_in_target class_totals student_copy transformer"
)
Reservoir = namedtuple("Reservoir", "parts largest_key")
Sample = namedtuple("Sample", "X y weights")
StepSizes = namedtuple("StepSizes", "n_rows typical largest gradient")


def register_modules() -> None:
    """Register this module under the names that format-1 pickles import."""
    for name in ("_base", "_estimators", "_rate", "_reservoir"):
        sys.modules[f"skteach._iterative.{name}"] = sys.modules[__name__]


class _Format1Teacher:
    """A placeholder that changes its class to the public class of the same name when loaded."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        del state["reservoir_size"]
        memory = state.pop("_memory", None)
        upgrade_sklearn_objects([state, memory])
        self.__class__ = getattr(importlib.import_module("skteach"), type(self).__name__)
        if memory is not None:
            stream = state["_stream_state"] = create_stream_state(memory.seed)
            stream["norm_statistics"] = pack_record("norm_statistics", memory.sizes)
            stream["student_copy"] = memory.student_copy
            stream["fitted_transformer"] = memory.transformer
            stream["transformer_params"] = get_transformer_params(state.get("teacher_features"))
            if "classes_" in state:
                stream["class_totals"] = memory.class_totals
            if memory.reservoir.parts:
                stream["summary"] = _summarize_reservoir(self, state, memory)
        self.__dict__.update(state)


globals().update(
    (name, type(name, (_Format1Teacher,), {}))
    for teacher in ("Omniscient", "Surrogate", "Imitation")
    for name in (f"{teacher}TeacherSGD", f"{teacher}TeacherSGDRegressor")
)


def _summarize_reservoir(estimator: Any, state: dict[str, Any], memory: Memory) -> Record:
    """Return a summary of the reservoir, weighted to represent the whole stream."""
    X_parts, y_parts, weight_parts = zip(*(part for _, part in memory.reservoir.parts), strict=True)
    if any(sparse.issparse(part) for part in X_parts):
        X = sparse.vstack([sparse.csr_array(part) for part in X_parts], format="csr")
    else:
        X = np.vstack(X_parts)
    y, weights = np.concatenate(y_parts), np.concatenate(weight_parts)
    if state.get("class_weight") is not None:
        totals = np.bincount(y, weights, len(state["classes_"])) + memory.class_totals
        weights = _compute_class_weights(state, totals)[y] * weights
    target = np.vstack([np.atleast_2d(state["target_coef_"]).T, state["target_intercept_"]])
    (n_stored, n_features), n_samples = X.shape, memory.sizes.n_rows
    is_too_small = n_stored < min(n_samples, MIN_RESERVOIR_SIZE)
    if is_too_small:
        target = 0 * target  # The second derivatives are largest at a zero model.
    # This needs the losses, the Hessian and the drift tests, so the estimator's class provides it.
    summary = estimator._summarize_arrays(
        X, y, weights, target, state["loss"], state["fit_intercept"]
    )

    hessian, gradient_test = summary["hessian"], summary["gradient_test"]
    if is_too_small:
        # Only the mean squared norm of the other samples is known, so they are assumed to be
        # isotropic with zero mean.
        total_weight = sum(hessian["output_weights"].tolist()) / target.shape[1] + 1e-6
        squared_norm = max(memory.sizes.typical - state["fit_intercept"], 0)
        summary["median_sum_of_squares"] = median = total_weight * squared_norm / n_features
        hessian["center"], hessian["cross_products"] = np.zeros(n_features), None
        hessian["sums_of_squares"] = np.full(n_features, median)
        gradient_test["gradient_sums"] = np.zeros_like(gradient_test["gradient_sums"])

    # As in StreamSummary.scale_by. The gradient test has only noise, and no statistics to scale.
    factor = n_samples / n_stored
    summary["n_samples"] *= factor
    summary["median_sum_of_squares"] *= factor
    summary["class_distribution"]["earlier_counts"] *= factor
    gradient_test["gradient_sums"] *= factor**0.25
    for key in ("output_weights", "sums_of_squares", "cross_products"):
        if hessian[key] is not None:
            hessian[key] *= factor
    return summary


def _compute_class_weights(state: dict[str, Any], totals: NDArray) -> NDArray:
    class_weight = state["class_weight"]
    if isinstance(class_weight, dict):
        return np.array([class_weight.get(label, 1) for label in state["classes_"].tolist()], float)
    is_seen = totals > 0
    return totals.sum() / max(int(is_seen.sum()), 1) / np.where(is_seen, totals, np.inf)
