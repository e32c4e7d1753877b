"""Scoring a model on a subset of the pool."""

from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Predictions
from skteach._selection.pool import MIN_CLASS_SIZE, Pool
from skteach._selection.scoring.adapters import add_probabilities, apply_scorer
from skteach._selection.scoring.guards import (
    ABSOLUTE_SCORE,
    DEFAULT_SCORE,
    STRICT_ABSOLUTE_SCORE,
    Scoring,
)
from skteach._selection.scoring.metrics import (
    Score,
    compute_accuracy,
    compute_average_precision,
    compute_bias_fraction,
    compute_r2,
    compute_relative_absolute_error,
    compute_roc_auc,
)
from skteach._utils.pipelines import apply_transformers, split_pipeline

# The standard error of an arbitrary scorer is estimated from this many disjoint groups of samples.
N_GROUPS = 10


@dataclass(frozen=True)
class SubsetScorer:
    """Scores models on the samples `indices`, given their `Predictions` for those."""

    pool: Pool
    indices: NDArray
    scoring: Scoring

    @cached_property
    def sample_weights(self) -> NDArray:
        """Normalized weights without the learner's class weights, as the user's scorers see."""
        return self.pool.compute_score_weights(self.indices)

    @cached_property
    def class_weighted(self) -> NDArray:
        """Normalized weights with the learner's class weights."""
        return self.pool.compute_score_weights(self.indices, self.scoring.class_weights)

    @cached_property
    def _macro_weighted(self) -> NDArray:
        return self.pool.compute_score_weights(self.indices, self.scoring.class_weights, macro=True)

    def can_score(self) -> bool:
        """Return True if y takes two values here and, for classes, one has a positive weight."""
        if self.pool.is_regression:
            return len(np.unique(self.pool.get_y(self.indices))) > 1
        codes, weights = np.unique(self.pool.codes[self.indices]), self.scoring.class_weights
        return len(codes) > 1 and (weights is None or bool(weights[codes].any()))

    def beats_baseline(self, scores: dict[str, Score], use_auc: bool = False) -> bool:
        """Return True if `scores` exceed a constant prediction's by three standard errors.

        With `use_auc`, ROC AUC suffices. A model can rank samples while it predicts only one class.
        """
        baselines = {DEFAULT_SCORE: 0.0}
        if not self.pool.is_regression:
            baselines = {"balanced_accuracy": self.pool.macro_weights.max()}
        if use_auc and "roc_auc" in scores:
            baselines["roc_auc"] = 0.5
        return any(
            scores[name].value - 3 * scores[name].std > baseline + 1e-9
            for name, baseline in baselines.items()
        )

    def compute_default_score(self, margins: NDArray) -> Score:
        """Return the class-weighted accuracy or, in regression, R²."""
        if self.pool.is_regression:
            return compute_r2(margins, self.pool.get_y(self.indices), self.class_weighted)
        return compute_accuracy(margins > 0, self.class_weighted)

    def compute_main_score(
        self, model: Any, predictions: Predictions, train_indices: NDArray
    ) -> float:
        """Return the first scorer's score or, without one, the default score."""
        if not self.scoring.scorers:
            return self.compute_default_score(predictions.margins).value
        if score := self._score_predictions(self.scoring.scorers[0], predictions):
            return score.value
        model = self._add_probabilities(model, train_indices)
        scorer = self.scoring.scorers[0], self.scoring.params[0]
        return self._call_scorer(*scorer, model, self.indices, train_indices)

    def compute_guarded_scores(
        self, model: Any, predictions: Predictions, train_indices: NDArray
    ) -> dict[str, Score]:
        """Return every guarded score by name, the main one first."""
        scores = {
            f"scoring[{number}]": self._score_predictions(scorer, predictions)
            or self._score_in_groups(scorer, self.scoring.params[number], model, train_indices)
            for number, scorer in enumerate(self.scoring.scorers)
        }
        scores[DEFAULT_SCORE] = self.compute_default_score(predictions.margins)
        if self.pool.is_regression:
            if self.scoring.has_own_score:
                params = {
                    "sample_weight": np.bincount(
                        self.pool.input_indices, self.pool.weights, len(self.pool.y)
                    )
                }
                scores["score"] = self._score_in_groups(
                    _call_own_score, params, model, train_indices
                )
            return scores | self._compute_residual_scores(predictions)
        is_correct = predictions.margins > 0
        scores["balanced_accuracy"] = compute_accuracy(is_correct, self._macro_weighted)
        codes, bounds = self.pool.codes[self.indices], self.scoring.bounds or {}
        has_class_weights = self.scoring.class_weights is not None  # They trade off the recalls.
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
            key = f"recall[{code}]"
            if (has_class_weights and count >= MIN_CLASS_SIZE) or (
                bounds and self.scoring.get_name(key) in bounds
            ):
                weights = self.sample_weights * (codes == code)
                scores[key] = compute_accuracy(is_correct, weights / weights.sum())
        if predictions.scores is not None and self.scoring.scorers[:1] == ["roc_auc"]:
            scores["roc_auc"] = scores["scoring[0]"]
        elif predictions.scores is not None:
            scores["roc_auc"] = self._compute_ovr_auc(predictions.scores, self.pool.macro_weights)
        return scores

    def _compute_residual_scores(self, predictions: Predictions) -> dict[str, Score]:
        """Return the scores that protect a regressor whose loss is not the squared error.

        Outliers inflate the variance of y, so that R² hides a loss on the other samples. A quantile
        regressor is biased on purpose, and gains R² if it loses that. The bias is returned with
        both signs, so that it is bounded in both directions.
        """
        assert predictions.scores is not None
        y, weights = self.pool.get_y(self.indices), self.sample_weights
        residuals = np.subtract(y, predictions.scores[:, 0], dtype=float)
        bias = compute_bias_fraction(residuals, y, weights)
        absolute = compute_relative_absolute_error(residuals, y, weights)
        return {
            ABSOLUTE_SCORE: absolute,
            STRICT_ABSOLUTE_SCORE: absolute,
            "bias": bias,
            "bias_negated": bias * -1,
        }

    def _compute_ovr_auc(self, scores: NDArray, class_weights: NDArray) -> Score:
        """Return the weighted mean of the one-vs-rest ROC AUCs. Two classes need only one."""
        codes, total = self.pool.codes[self.indices], Score(0)
        present = np.unique(codes)[int(len(class_weights) == 2) :]
        for code in present:
            weight = class_weights[code] / class_weights[present].sum()
            total += compute_roc_auc(scores[:, code], codes == code, self.sample_weights) * weight
        return total

    def _score_predictions(self, scorer: Any, predictions: Predictions) -> Score | None:
        """Return the score if it can be computed from `predictions`, without calling the model."""
        classes, scores = self.pool.classes, predictions.scores
        if scorer == "accuracy":
            return compute_accuracy(predictions.margins > 0, self.sample_weights)
        if scorer == "r2" and self.pool.is_regression:
            return self.compute_default_score(predictions.margins)
        if scores is None:
            return None
        if scorer in ("roc_auc", "roc_auc_ovr"):
            return self._compute_ovr_auc(scores, np.ones(len(classes)))
        if scorer == "roc_auc_ovr_weighted":
            return self._compute_ovr_auc(scores, self.pool.class_priors)
        if scorer == "average_precision" and classes[1:].tolist() == [1]:
            is_positive = self.pool.codes[self.indices] == 1
            return compute_average_precision(scores[:, 1], is_positive, self.sample_weights)
        return None

    def _score_in_groups(
        self, scorer: Any, params: dict[str, Any], model: Any, train_indices: NDArray
    ) -> Score:
        """Call `scorer` on all samples, and on stratified groups for the error terms."""
        model = self._add_probabilities(model, train_indices)
        by_class = self.indices[np.argsort(self.pool.codes[self.indices], kind="stable")]
        groups = [by_class[start::N_GROUPS] for start in range(N_GROUPS)]
        values = np.array(
            [self._call_scorer(scorer, params, model, each, train_indices) for each in groups]
        )
        terms = np.nan_to_num(values - np.nanmean(values)) / np.sqrt(N_GROUPS * (N_GROUPS - 1))
        return Score(self._call_scorer(scorer, params, model, self.indices, train_indices), terms)

    def _add_probabilities(self, model: Any, train_indices: NDArray) -> Any:
        pool, indices = self.pool, self.pool.add_missing_classes(self.indices)
        get_features = partial(pool.get_features, indices, train_indices)
        y, weights = pool.get_y(indices), pool.compute_score_weights(indices)
        return add_probabilities(model, get_features, y, weights, self.scoring.class_weights)

    def _call_scorer(
        self,
        scorer: Any,
        params: dict[str, Any],
        model: Any,
        indices: NDArray,
        train_indices: NDArray,
    ) -> float:
        pool = self.pool
        indices = pool.add_missing_classes(indices)  # Many scorers need every class.
        X, y = pool.get_features(indices, train_indices), pool.get_y(indices)
        return apply_scorer(scorer, model, X, y, pool.slice_params(params, indices))


def _call_own_score(model: Any, X: Any, y: NDArray, sample_weight: NDArray) -> float:
    transformers, last = split_pipeline(model)
    takes_weights = "sample_weight" in signature(last.score).parameters
    params = {"sample_weight": sample_weight} if takes_weights else {}
    return last.score(apply_transformers(transformers, X), y, **params)
