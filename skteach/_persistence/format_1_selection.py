"""Loading the selectors and samplers of 0.1.0 and 0.2.0, whose pickles name private classes.

This module stands in for the modules of those classes. It converts their state to format 2 with
plain arrays, and `PersistenceMixin` migrates that further.
"""

import math
import sys
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone

from skteach._persistence.sklearn_objects import upgrade_sklearn_objects
from skteach._utils.indexing import slice_params, take_rows
from skteach._utils.probability_maps import fit_probability_map
from skteach._utils.seeding import set_seeds
from skteach._utils.warning_filters import suppress_warnings

# The private classes in a format-1 pickle. Only their attributes are needed.
Calibrator = FinalFit = Finished = Pool = SimpleNamespace


def register_modules() -> None:
    """Let pickle import this module under the names that format 1 uses."""
    for name in ("", "._calibration", "._final_fit", "._pool", "._selector"):
        sys.modules[f"skteach._blackbox{name}"] = sys.modules[__name__]


class _Format1Estimator:
    """Becomes the public estimator of the same name when it receives its state."""

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        if (final := state.pop("_final", None)) is not None:
            upgrade_sklearn_objects(vars(final))
            state["history_"]["validation_score"] = np.full(state["n_iter_"], math.nan)
            state |= dict.fromkeys(["target_score_", "loss_estimate_", "loss_std_"], math.nan)
            state |= _read_final_fit(final) if hasattr(final, "model") else _run_final_fit(final)
        self.__class__ = getattr(import_module("skteach"), type(self).__name__)
        self.__setstate__(state)


class TeachingSetSelector(_Format1Estimator):
    pass


class TeachingSetSampler(_Format1Estimator):
    pass


def _read_final_fit(final: Any) -> dict[str, Any]:
    old = final.calibrator
    calibration = old and [old.power, old.floor, old.doubt]
    return {
        "estimator_": final.model,
        "_calibration": calibration,
        "_n_decisions": final.n_decisions,
    }


def _run_final_fit(deferred: Any) -> dict[str, Any]:
    """Fit and calibrate the model, which format 1's ``fit_resample`` deferred until first use."""
    pool, selected = deferred.pool, np.arange(deferred.n_taught)

    def get_features(indices: NDArray, train_indices: NDArray) -> Any:
        columns = pool.indices[train_indices] if pool.pairwise else None
        return take_rows(pool.X, pool.indices[indices], columns)

    def fit_model(indices: NDArray) -> Any:
        model = clone(deferred.learner, safe=False)
        params = slice_params(pool.fit_params, len(pool.y), pool.indices[indices])
        model.fit(get_features(indices, indices), pool.y[pool.indices[indices]], **params)
        return model

    with config_context(**deferred.config), suppress_warnings():
        model, calibration, n_decisions = fit_model(selected), None, 1
        if len(indices := deferred.sample):
            # As in `skteach._selection.calibration.calibrate_model`, a second model gives unbiased
            # probabilities for some selected samples, which take the weight of all.
            weights = pool.weights[indices]
            outputs = model.predict_proba(get_features(indices, selected))
            is_seen = np.isin(indices, selected[deferred.n_essential :])
            if len(left_out := indices[is_seen][: (len(selected) - deferred.n_essential) // 5]):
                rest = np.setdiff1d(selected, left_out)
                with suppress(Exception):  # The learner may need all selected samples.
                    second_outputs = fit_model(rest).predict_proba(get_features(left_out, rest))
                    second_weights = pool.weights[left_out] * is_seen.sum() / len(left_out)
                    outputs = np.vstack([outputs[~is_seen], second_outputs])
                    indices = np.append(indices[~is_seen], left_out)
                    weights = np.append(weights[~is_seen], second_weights)
            calibration = fit_probability_map(outputs, pool.codes[indices], weights)
        if hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
            n_decisions = np.size(model.decision_function(get_features(selected[:1], selected)))
    model = set_seeds(model, deferred.open_seeds, None)
    return {"estimator_": model, "_calibration": calibration, "_n_decisions": n_decisions}
