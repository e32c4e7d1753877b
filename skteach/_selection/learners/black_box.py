"""The general learner, which uses only an estimator's public methods."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skteach._selection.learners.interface import MarginKind, Predictions, compute_class_margins
from skteach._selection.pool import SampleBlock, TrainingSet
from skteach._utils.pipelines import get_last_step
from skteach._utils.sklearn_private import compute_ovr_scores
from skteach._utils.workers import configure_fit

# The minimum number of samples of a block whose top-scoring class is compared with ``predict``.
MIN_VERIFIED_SAMPLES = 64


def is_one_vs_one(model: Any) -> bool:
    """Return True if ``decision_function`` has a column for each pair of classes."""
    return getattr(get_last_step(model), "decision_function_shape", None) == "ovo"


def convert_to_class_scores(decisions: Any, n_classes: int, is_ovo: bool) -> NDArray | None:
    """Return decision values as one column for each class, or None if their shape is unknown."""
    decisions = np.asarray(decisions, dtype=np.float64)
    if decisions.ndim == 1:
        return np.column_stack([-decisions, decisions])
    if is_ovo and decisions.shape[1] == math.comb(n_classes, 2):
        return compute_ovr_scores(decisions < 0, -decisions, n_classes)
    return decisions if decisions.shape[1] == n_classes else None


def compute_decision_scores(model: Any, X: Any, n_classes: int) -> Any:
    """Return `convert_to_class_scores` of the model's ``decision_function``."""
    return convert_to_class_scores(model.decision_function(X), n_classes, is_one_vs_one(model))


@dataclass(frozen=True)
class BlackBoxLearner:
    """A `Learner` for any classifier or, if there is a single class, any regressor."""

    template: Any
    classes: NDArray
    n_jobs: int | None = 1

    @property
    def margin_kind(self) -> MarginKind:
        if len(self.classes) == 1:
            return "natural"
        has_decisions = hasattr(self.template, "decision_function")
        return (
            "arbitrary"
            if has_decisions and not hasattr(self.template, "predict_proba")
            else "probability"
        )

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        model = clone(self.template, safe=False)
        with configure_fit(model, self.n_jobs, silent=not final):
            model.fit(data.X, data.y, **data.params)
        return model

    def probe(self, model: Any, block: SampleBlock) -> Predictions:
        if len(self.classes) == 1:
            return Predictions.from_regression(model.predict(block.get_features()), block.targets)
        labels, scores = self.classes[block.targets], self._compute_scores(model, block)
        if scores is None:
            is_correct = np.ravel(model.predict(block.get_features())) == labels
            return Predictions.from_classification(is_correct, np.where(is_correct, 1, -1), None)
        margins = compute_class_margins(scores, block.targets)
        if len(self.classes) == 2 and not hasattr(model, "predict_proba"):
            margins /= 2  # The two columns are -d and d, and the margin should be d.
        # Taking the top score as the prediction saves a second pass. A model with a tuned threshold
        # or a vote predicts otherwise, which shows first on the samples nearest to the boundary.
        predicted = self.classes[scores.argmax(axis=1)]
        nearest = np.argsort(np.abs(margins))[: MIN_VERIFIED_SAMPLES + len(labels) // 16]
        if (np.ravel(model.predict(block.get_features(nearest))) != predicted[nearest]).any():
            predicted = np.ravel(model.predict(block.get_features()))
        return Predictions.from_classification(predicted == labels, margins, scores)

    def _compute_scores(self, model: Any, block: SampleBlock) -> NDArray | None:
        """Return probabilities or decision values with a column for each class, or None."""
        if not np.array_equal(getattr(model, "classes_", self.classes), self.classes):
            return None
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(block.get_features()), dtype=np.float64)
        if hasattr(model, "decision_function"):
            return compute_decision_scores(model, block.get_features(), len(self.classes))
        return None
