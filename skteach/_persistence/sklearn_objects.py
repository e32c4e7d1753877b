"""Migration of the scikit-learn objects in a pickle to the installed scikit-learn release.

scikit-learn restores an estimator's attributes unchanged. If its class has gained a parameter
since, ``get_params``, ``clone`` and ``repr`` raise AttributeError, so teaching could not resume.
"""

import math
from collections.abc import Iterable
from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import NuSVC, NuSVR
from sklearn.utils.metadata_routing import MetadataRequest

from skteach._utils.sklearn_private import SVC, SVR, upgrade_metadata_request

_SVM_CLASSES = (SVC, SVR, NuSVC, NuSVR)
# Former defaults of parameters. They mean what the current defaults do, but would warn or fail.
_FORMER_DEFAULTS: dict[type | tuple[type, ...], dict[str, Any]] = {
    LogisticRegression: {"C": 1.0, "dual": False, "intercept_scaling": 1},
    LogisticRegressionCV: {"Cs": 10, "l1_ratios": "warn", "use_legacy_attributes": "warn"},
    (SVC, NuSVC): {"probability": False},
}


def upgrade_sklearn_objects(value: Any, visited_ids: set[int] | None = None) -> None:
    """Upgrade, in place, every estimator and metadata request that is reachable from `value`."""
    visited_ids = set() if visited_ids is None else visited_ids
    if isinstance(value, MetadataRequest):
        return upgrade_metadata_request(value)
    children: Iterable[Any]
    if isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, BaseEstimator) or hasattr(type(value), "get_metadata_routing"):
        children = vars(value).values()
    else:
        return
    if id(value) in visited_ids:
        return
    visited_ids.add(id(value))
    if isinstance(value, BaseEstimator):
        _upgrade_parameters(value)
        _add_fitted_attributes(value)
    for child in children:
        upgrade_sklearn_objects(child, visited_ids)


def _get_defaults(estimator_class: type) -> dict[str, Any]:
    parameters = signature(estimator_class).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not Parameter.empty}


def _upgrade_parameters(estimator: BaseEstimator) -> None:
    """Give new parameters their defaults, and reset those that held a former default."""
    state = vars(estimator)
    if isinstance(estimator, LogisticRegression):
        _replace_penalty(estimator)
    former_defaults: dict[str, Any] = {}
    for classes, values in _FORMER_DEFAULTS.items():
        former_defaults |= values if isinstance(estimator, classes) else {}
    for name, default in _get_defaults(type(estimator)).items():
        value = state.get(name)
        is_former_default = np.isscalar(value) and value == former_defaults.get(name)
        if is_former_default or not hasattr(estimator, name):
            state[name] = default


def _replace_penalty(estimator: LogisticRegression) -> None:
    """Express ``penalty``, which scikit-learn 1.10 ignores, through ``l1_ratio`` and ``C``."""
    state, is_cv = vars(estimator), isinstance(estimator, LogisticRegressionCV)
    penalty, state["penalty"] = state.get("penalty", "deprecated"), "deprecated"
    if penalty is None:
        state["C"] = math.inf
    if penalty in (None, "l1", "l2"):
        l1_ratio = float(penalty == "l1")
        state |= {"l1_ratios": (l1_ratio,)} if is_cv else {"l1_ratio": l1_ratio}


def _add_fitted_attributes(estimator: BaseEstimator) -> None:
    """Add the private attributes that newer releases read when they predict or transform."""
    state = vars(estimator)
    if isinstance(estimator, _SVM_CLASSES) and "support_" in state:
        state.setdefault("_effective_probability", state["probability"] is True)
    elif isinstance(estimator, SplineTransformer) and "bsplines_" in state:
        state.setdefault("_unique_knot_mask", np.zeros(len(estimator.bsplines_), bool))
