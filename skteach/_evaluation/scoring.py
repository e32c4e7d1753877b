"""The names of the reported scores, and their computation on a test set."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import get_scorer_names, roc_auc_score

from skteach._evaluation.selectors import has_validation_scores
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.learners.black_box import convert_to_class_scores, is_one_vs_one
from skteach._selection.learners.class_weights import get_class_weight_setting
from skteach._selection.routing import get_scorer_weights, route_params
from skteach._selection.scoring.adapters import apply_scorer
from skteach._selection.scoring.guards import get_scorer_name, list_scorers


def map_columns_to_scorers(scoring: Any, reserved_columns: Collection[str]) -> dict[str, Any]:
    """Validate `scoring`, and return its scorers by column name. The first column is "score"."""
    if isinstance(scoring, dict):
        names, scorers = list(scoring), list(scoring.values())
    else:
        scorers = list(scoring) if isinstance(scoring, list | tuple) else [scoring]
        names = [get_scorer_name(scorer) for scorer in scorers]
    if not scorers:
        raise ValueError(f"scoring must contain at least one scorer, got {scoring!r}.")
    columns: dict[str, Any] = {}
    used_names = set(reserved_columns)
    for number, (name, scorer) in enumerate(zip(names, scorers, strict=True), start=1):
        if not (callable(scorer) or (isinstance(scorer, str) and scorer in get_scorer_names())):
            raise ValueError(
                "scoring must be a callable, a name from sklearn.metrics.get_scorer_names(), or a "
                f"list, tuple or dict of those, but contains {scorer!r}."
            )
        if number == 1:
            name = "score"
        elif name in used_names and callable(scorer) and not isinstance(scoring, dict):
            name = f"{name}_{number}"
        if not isinstance(name, str) or used_names & {name, f"{name}_std"}:
            raise ValueError(
                f"scoring cannot contain a score named {name!r}: each name must be a string that "
                "differs from all other column names of the results."
            )
        columns[name] = scorer
        used_names |= {name, f"{name}_std"}
    return columns


def get_default_scorers(selector: BaseTeachingSet) -> list[Any]:
    """Return a fitted selector's ``scoring``, then the scores that ``tol`` always constrains."""
    scorers = list_scorers(selector.scoring, selector.tol)
    scorers.append("r2" if selector._is_regression() else "accuracy")
    if not selector._is_regression() and _get_response_methods(selector.estimator_):
        scorers.append("roc_auc")
    return [scorer for index, scorer in enumerate(scorers) if scorer not in scorers[:index]]


def get_history_scorers(selector: BaseTeachingSet) -> list[Any]:
    """Return a list of the scorer that ``history_`` records. It is empty for accuracy or R²."""
    ignores_scoring = selector.strategy == "support" and not has_validation_scores(selector)
    return [] if ignores_scoring else list_scorers(selector.scoring, selector.tol)[:1]


def is_history_class_weighted(selector: BaseTeachingSet) -> bool:
    """Return True if the accuracy in ``history_`` includes the learner's class weights."""
    # These settings apply the class weights even if the data was too small for a validation set.
    requests_validation = (
        selector.strategy == "adaptive" and selector.labels == "given" and selector.tol != 0
    )
    return (
        not selector._is_regression()
        and (has_validation_scores(selector) or requests_validation)
        and get_class_weight_setting(selector._get_learner()) is not None
    )


class SplitScorer:
    """Scores models on the test set of one split, in which `selector` has been fitted.

    `params` holds the selector's fit parameters, restricted to the test samples.
    """

    def __init__(
        self,
        selector: BaseTeachingSet,
        scorers: dict[str, Any],
        y_test: NDArray,
        params: dict[str, Any],
    ) -> None:
        self._selector, self._scorers, self._y_test = selector, scorers, y_test
        params = dict(params)
        routed = route_params(
            selector, selector._get_learner(), params.pop("sample_weight", None), params
        )
        self.sample_weight = routed.weights
        # Metadata routing covers only the scorers in selector.scoring. Others get just the weights.
        scorer_ids = map(id, list_scorers(selector.scoring, selector.tol))
        self._params_by_scorer_id = dict(zip(scorer_ids, routed.scorers, strict=True))

    def compute_scores(self, model: Any, X_test: Any) -> dict[str, float]:
        """Return the score of `model` for each column name."""
        scores = {}
        for name, scorer in self._scorers.items():
            if scorer == "roc_auc" and not self._selector._is_regression():
                scores[name] = self._compute_mean_roc_auc(model, X_test)
                continue
            params = get_scorer_weights(scorer, self.sample_weight)
            if callable(scorer):
                params = self._params_by_scorer_id.get(id(scorer), params)
            scores[name] = apply_scorer(scorer, model, X_test, self._y_test, params)
        return scores

    def _compute_mean_roc_auc(self, model: Any, X_test: Any) -> float:
        """Return the mean one-vs-rest ROC AUC of the classes that occur in the test set.

        scikit-learn's multiclass scorers require probabilities, and every class in the test set.
        """
        y, weights, classes = self._y_test, self.sample_weight, self._selector.classes_
        methods = _get_response_methods(self._selector.estimator_)
        if not methods:
            raise ValueError("scoring='roc_auc' requires decision_function or predict_proba.")
        # Prefer decision values for two classes, since rounded probabilities can tie. Otherwise
        # prefer probabilities, which are normalised across the classes.
        outputs = getattr(model, methods[0 if len(classes) == 2 else -1])(X_test)
        is_ovo = is_one_vs_one(model) and methods[-1] == "decision_function"
        scores = convert_to_class_scores(outputs, len(classes), is_ovo)
        test_classes = np.unique(y if weights is None else y[np.asarray(weights) > 0])
        if scores is None or len(test_classes) < 2:
            return math.nan
        class_aucs = [
            roc_auc_score(y == label, column, sample_weight=weights)
            for label, column in zip(classes, scores.T, strict=True)
            if label in test_classes
        ]
        return float(np.mean(class_aucs)) if class_aucs else math.nan


def _get_response_methods(model: Any) -> list[str]:
    return [name for name in ("decision_function", "predict_proba") if hasattr(model, name)]
