"""One round of teaching: fit the learner on a set, probe it, and score its predictions."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner, Predictions
from skteach._selection.learners.probing import ModelProbe, Prober
from skteach._selection.recovery import extend_failed_set
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.metrics import Score
from skteach._selection.scoring.scorer import SubsetScorer


class RoundLosses(NamedTuple):
    """The target's validation scores minus a round's, each divided by `get_tol_factor`."""

    names: list[str]  # The guarded scores, the main one first.
    values: NDArray
    stds: NDArray
    extrapolated_gains: NDArray  # See `LearningCurve.compute_extrapolated_gains`.
    weights: NDArray | float = 1.0  # See `Scoring.get_weight`.
    labels: Sequence[str] = ()  # See `Scoring.get_label`.

    def weigh(self, values: NDArray) -> NDArray:
        """Return one value for each score in the unit of tol. NaN counts as infinity."""
        with np.errstate(invalid="ignore"):
            weighted = np.nan_to_num(values, nan=np.inf, posinf=np.inf) * self.weights
        return np.where(np.equal(self.weights, 0), -np.inf, weighted)


@dataclass(eq=False)
class Round:
    """A teaching set, its trial model, and that model's results."""

    indices: NDArray
    score: float  # The main score on all probed samples, selected ones included.
    fit_time: float
    probe_time: float
    validation_score: float = math.nan  # The main score on the validation set.
    losses: RoundLosses | None = None
    weight_scale: float = 1.0  # The factor of the sample weights, with ``reweight=True``.
    parts: list[Round] = field(default_factory=list)  # In a committee, each member's round.
    # `release_model` drops these.
    model: Any = None
    probe: Any = None  # The model's `ModelProbe`.
    margins: NDArray = field(default_factory=lambda: np.empty(0))  # Of a prefix of the pool.
    validation_scores: dict[str, Score] = field(default_factory=dict)

    @property
    def validation_std(self) -> float:
        """The standard error of the loss in the main score."""
        if not self.losses:
            return math.nan
        return float(np.mean([each.losses.stds[0] for each in self.get_parts() if each.losses]))

    def get_parts(self) -> list[Round]:
        """Return one round for each learner."""
        return self.parts or [self]

    @property
    def max_loss(self) -> float:
        """The largest loss, at least 0. NaN counts as infinity."""
        return float(self.losses.weigh(self.losses.values).max(initial=0)) if self.losses else 0.0

    def get_misclassified(self) -> NDArray:
        """Return the indices of the probed samples that are misclassified and not selected."""
        return np.setdiff1d(np.flatnonzero(self.margins < 0), self.indices, assume_unique=True)

    def release_model(self) -> None:
        """Free the memory that only the latest and the best round need."""
        self.model, self.probe, self.margins, self.validation_scores = None, None, np.empty(0), {}
        for part in self.parts:
            part.release_model()


def combine_rounds(parts: list[Round], seconds: float) -> Round:
    """Return a committee's round, which took `seconds`: the mean scores, and all losses."""
    if len(parts) == 1:
        return parts[0]
    score, fit_time, probe_time, validation_score = np.mean(
        [(each.score, each.fit_time, each.probe_time, each.validation_score) for each in parts],
        axis=0,
    ).tolist()
    fit_time *= seconds / (fit_time + probe_time or 1)
    fields = zip(*(each.losses for each in parts if each.losses), strict=True)
    losses = RoundLosses(*map(np.concatenate, fields))  # type: ignore[arg-type]
    return Round(
        parts[0].indices, score, fit_time, seconds - fit_time, validation_score, losses, parts=parts
    )


def fit_and_probe(
    learner: Learner,
    prober: Prober,
    indices: NDArray,
    ranges: list[range],
    max_samples: int,
    warm_start_model: Any = None,
) -> tuple[NDArray, Any, ModelProbe, Predictions, float]:
    """Fit `indices` and probe `ranges`, adding samples to the set while the learner fails.

    Returns the set, its model, that model's probe, the predictions, and the seconds spent probing.
    """
    for attempt in count():
        model = None
        try:
            model = learner.fit(prober.pool.get_training_set(indices), warm_start_model)
            start_time, probe = time.perf_counter(), prober.bind_model(learner, model, indices)
            predictions = probe.predict(*ranges)
            break
        except Exception as error:
            pool = prober.training_pool
            indices = extend_failed_set(error, attempt, learner, model, pool, indices, max_samples)
    return indices, model, probe, predictions, time.perf_counter() - start_time


def run_round(
    learner: Learner,
    prober: Prober,
    scoring: Scoring,
    indices: NDArray,
    max_samples: int,
    warm_start_model: Any = None,
) -> Round:
    """Fit the first `max_samples` of `indices`, probe the model, and score it.

    If `prober` has a validation set, that and the first segment of training samples are probed.
    Otherwise the whole pool is.
    """
    start_time, pool, validation_range = time.perf_counter(), prober.pool, prober.validation_range
    n_probed = prober.first_segment_size if validation_range else len(pool)
    ranges = [range(n_probed), validation_range]
    indices, model, probe, predictions, probe_time = fit_and_probe(
        learner, prober, indices[:max_samples], ranges, max_samples, warm_start_model
    )
    fit_time = time.perf_counter() - start_time - probe_time

    validation_indices = np.arange(prober.n_training, len(pool))
    scorer = SubsetScorer(pool, np.append(np.arange(n_probed), validation_indices), scoring)
    score = scorer.compute_main_score(model, predictions, indices)
    result = Round(indices, score, fit_time, probe_time, model=model, probe=probe)
    result.margins = predictions.margins[:n_probed]
    if validation_range:
        scorer = SubsetScorer(pool, validation_indices, scoring)
        scores = scorer.compute_guarded_scores(model, predictions[n_probed:], indices)
        result.validation_scores, result.validation_score = (
            scores,
            scores[scorer.scoring.main_key].value,
        )
    result.probe_time = time.perf_counter() - start_time - fit_time
    return result
