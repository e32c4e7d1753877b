"""Distributing sample weights and other fit parameters to the learner, reference and scorers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import is_regressor
from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)

from skteach._selection.scoring.guards import list_scorers
from skteach._utils.pipelines import get_last_step, get_last_step_path
from skteach._utils.sklearn_private import ROUTED_METHODS, accepts_sample_weight


@dataclass(frozen=True)
class RoutedParams:
    """The keyword arguments of each consumer, for all samples."""

    learner: dict[str, Any]
    reference: dict[str, Any]
    scorers: list[dict[str, Any]]
    weights: Any  # The sample weights in scores, or None.
    learner_weights: Any  # Those that reach the learner's last step, or None.
    weight_name: str  # The key of `learner` through which they do, or would.
    splitter: dict[str, Any]


def _map_fit_methods(callee: str) -> MethodMapping:
    mapping = MethodMapping()
    for caller in ("fit", "partial_fit", "fit_resample"):
        if caller in ROUTED_METHODS:  # Importing imbalanced-learn registers fit_resample.
            mapping.add(caller=caller, callee=callee)
    return mapping


def build_router(selector: Any, own_request: Any, learner: Any) -> MetadataRouter:
    """Return the metadata routing of `selector`."""
    if "fit_resample" in ROUTED_METHODS:
        own_request.fit_resample.add_request(param="sample_weight", alias=True)
    router = MetadataRouter(owner=type(selector).__name__).add_self_request(own_request)
    learner_mapping = _map_fit_methods("fit")
    if is_regressor(selector):
        learner_mapping.add(caller="predict", callee="predict")
    router.add(estimator=learner, method_mapping=learner_mapping)
    if hasattr(selector.reference, "fit"):
        router.add(reference=selector.reference, method_mapping=_map_fit_methods("fit"))
    if hasattr(selector.cv, "get_metadata_routing"):
        router.add(splitter=selector.cv, method_mapping=_map_fit_methods("split"))
    for index, scorer in enumerate(list_scorers(selector.scoring, selector.tol)):
        if hasattr(scorer, "get_metadata_routing"):
            router.add(**{f"scorer{index}": scorer}, method_mapping=_map_fit_methods("score"))
    return router


def route_params(
    selector: Any, learner: Any, sample_weight: Any, params: dict[str, Any]
) -> RoutedParams:
    """Distribute the arguments of ``fit``, by metadata routing if that is enabled."""
    params = {name: _convert_series(value) for name, value in params.items()}
    metadata = params | _name_weights(None, sample_weight)
    routed, is_routed = {}, get_config()["enable_metadata_routing"]
    weight_name = _get_routed_weight_name(learner) if is_routed else _get_weight_name(learner)
    if is_routed and metadata:
        routed = process_routing(selector, "fit", **metadata)
        learner_params = dict(routed["estimator"]["fit"])
        learner_weights = _find_routed_weights(learner, learner_params)
        split_params = dict(routed["splitter"]["split"]) if "splitter" in routed else {}
    else:
        split_params = {} if selector.cv is None else {"groups": params.pop("groups", None)}
        learner_params = params | _name_weights(learner, sample_weight)
        learner_weights = learner_params.get(_get_weight_name(learner))
    weights = learner_weights if sample_weight is None else sample_weight
    if routed:
        reference_params = dict(routed["reference"]["fit"]) if "reference" in routed else {}
    else:
        reference_params = _name_weights(selector.reference, weights)
    scorer_params = [
        dict(routed[name]["score"])
        if (name := f"scorer{index}") in routed
        else get_scorer_weights(scorer, weights)
        for index, scorer in enumerate(list_scorers(selector.scoring, selector.tol))
    ]
    return RoutedParams(
        learner_params,
        reference_params,
        scorer_params,
        weights,
        learner_weights,
        weight_name,
        split_params,
    )


def get_scorer_weights(scorer: Any, sample_weight: Any) -> dict[str, Any]:
    """Return the keyword arguments that pass `sample_weight` to `scorer`, if it accepts them."""
    if sample_weight is None or not accepts_sample_weight(get_scorer(scorer)):
        return {}
    return {"sample_weight": sample_weight}


def _convert_series(value: Any) -> Any:
    """Convert a column of pandas, polars or pyarrow to an array, which is indexed by position."""
    is_series = hasattr(value, "to_numpy") and not hasattr(value, "columns")
    return np.asarray(value) if is_series else value


def _find_routed_weights(learner: Any, params: dict[str, Any]) -> Any:
    """Return the ``sample_weight`` that reaches the last step, possibly through an alias."""
    for name, step in get_last_step_path(learner):
        params = process_routing(learner, "fit", **params).get(name, {}).get("fit", {})
        learner = step
    return params.get("sample_weight")


def find_weight_name(estimator: Any) -> str | None:
    """Return the fit parameter for the last step's sample weights, or None if it takes none."""
    if not accepts_sample_weight(get_last_step(estimator).fit):
        return None
    if not (get_config()["enable_metadata_routing"] and get_last_step_path(estimator)):
        return _get_weight_name(estimator)
    name = _get_routed_weight_name(estimator)
    return name if get_routing_for_object(estimator).consumes("fit", [name]) else None


def takes_groups(selector: Any) -> bool:
    """Return True if the selector's ``fit`` passes ``groups`` to a splitter."""
    if get_config()["enable_metadata_routing"]:
        return bool(get_routing_for_object(selector.cv).consumes("split", ["groups"]))
    return selector.cv is not None


def _get_routed_weight_name(learner: Any) -> str:
    """Return the alias by which a Pipeline's last step requests ``sample_weight``, or that name."""
    for _, step in get_last_step_path(learner)[-1:]:
        request = get_routing_for_object(step)
        alias = request.fit.requests.get("sample_weight") if hasattr(request, "fit") else None
        if isinstance(alias, str) and alias.isidentifier():
            return alias
    return "sample_weight"


def _get_weight_name(estimator: Any) -> str:
    """Return "sample_weight", with the step prefixes that a Pipeline needs without routing."""
    return "".join(f"{name}__" for name, _ in get_last_step_path(estimator)) + "sample_weight"


def _name_weights(estimator: Any, sample_weight: Any) -> dict[str, Any]:
    return {} if sample_weight is None else {_get_weight_name(estimator): sample_weight}
