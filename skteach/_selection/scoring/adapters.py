"""Adapters that give a fitted learner the interface that scikit-learn's scorers require."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from skteach._selection.learners.black_box import compute_decision_scores
from skteach._utils.probability_maps import apply_decision_map, fit_decision_map


def apply_scorer(scorer: Any, model: Any, X: Any, y: NDArray, params: dict[str, Any]) -> float:
    """Score any model, from scikit-learn or not, with a scorer or the name of one."""
    if not hasattr(model, "__sklearn_tags__"):
        model = _ClassifierAdapter(model, np.unique(y))
    return float(get_scorer(scorer)(model, X, y, **params))


def add_probabilities(
    model: Any,
    get_features: Callable[[], Any],
    y: NDArray,
    weights: NDArray,
    class_weights: NDArray | None = None,
) -> Any:
    """Return `model` with ``predict_proba`` if it has only ``decision_function``.

    The selector has that method too, so a scorer may require it. On its first call, the decision
    values are calibrated on ``get_features()`` and `y`.
    """
    if hasattr(model, "predict_proba") or not hasattr(model, "decision_function"):
        return model
    return _CalibratedAdapter(model, get_features, y, weights, class_weights)


class _ClassifierAdapter(ClassifierMixin, BaseEstimator):
    """Forwards to `model`, and has the tags and ``classes_`` of a classifier."""

    def __init__(self, model: Any, classes: NDArray) -> None:
        self.model = model
        self.classes_ = classes

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)


class _CalibratedAdapter(_ClassifierAdapter):
    def __init__(
        self,
        model: Any,
        get_features: Callable[[], Any],
        y: NDArray,
        weights: NDArray,
        class_weights: NDArray | None,
    ) -> None:
        super().__init__(model, getattr(model, "classes_", np.unique(y)))
        codes = np.searchsorted(self.classes_, y)
        self._get_features, self._targets = get_features, (codes, weights, class_weights)

    @cached_property
    def _decision_map(self) -> list[NDArray]:
        scores = compute_decision_scores(self.model, self._get_features(), len(self.classes_))
        return fit_decision_map(scores, *self._targets)

    def predict_proba(self, X: Any) -> NDArray:
        scores = compute_decision_scores(self.model, X, len(self.classes_))
        return apply_decision_map(scores, *self._decision_map)
