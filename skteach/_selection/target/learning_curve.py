"""The learning curve: fits on growing random subsets, extrapolated to the size of the pool."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.factory import make_learner
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import ModelProbe, Prober
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.scoring.guards import DEFAULT_SCORE
from skteach._selection.scoring.metrics import Score
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget
from skteach._selection.target.costs import (
    estimate_fit_bytes,
    estimate_max_samples,
    get_target_size,
)
from skteach._selection.target.reference import Reference, ReferenceModel
from skteach._utils.progress import format_loss, report_phase, report_values

# The ratio of consecutive subset sizes: one *step* of the curve.
SIZE_RATIO = 4
# The ratio of a step's gain to the next step's, if the excess error is proportional to n**-0.5.
DEFAULT_GAIN_DECAY = math.sqrt(SIZE_RATIO)
MIN_SUBSET_SIZE = 200
# The largest fits are skipped only after a fit of this size, and only if extrapolating from it can
# underestimate no score by more than this.
MIN_EXTRAPOLATION_SIZE = 12_000
MAX_EXTRAPOLATION_ERROR = 0.005


@dataclass(frozen=True)
class CurvePoint:
    """A trial model of the first `size` samples, and its results on the validation set."""

    size: int
    learner: Learner
    fit_params: dict[str, Any]
    model: Any
    probe: ModelProbe
    margins: NDArray
    scores: dict[str, Score]
    beats_baseline: bool
    seconds: float
    n_bytes: int

    @property
    def error_rate(self) -> Score:
        """1 minus the accuracy or R²."""
        return Score(1) - self.scores[DEFAULT_SCORE]


@dataclass(frozen=True)
class LearningCurve:
    """The last two fits. The model of `last` is the target. With one fit, both are that fit."""

    previous: CurvePoint
    last: CurvePoint
    early_gains: dict[str, Score] = field(default_factory=dict)  # `gains`, two steps earlier.
    timed_out: bool = False  # Whether max_time ended the curve.
    is_truncated: bool = False  # Whether the fits stopped at `get_target_size`, below the pool.
    is_uniform: bool = False  # Whether they were limited to a stream's uniform subsample.

    @property
    def gains(self) -> dict[str, Score]:
        """The increase of each score from `previous` to `last`."""
        previous = self.previous.scores
        return {name: score - previous.get(name, score) for name, score in self.last.scores.items()}

    @property
    def error_ratio(self) -> float:
        """A lower bound on the factor by which the error rate falls in one step."""
        decrease = self.previous.error_rate - self.last.error_rate
        ratio = 1 + max(decrease.value - decrease.std, 1e-9) / max(self.last.error_rate.value, 1e-6)
        return ratio ** (1 / self._last_step_length)

    @property
    def max_samples(self) -> float:
        """The largest training set that fits in ``working_memory``."""
        previous, last = self.previous, self.last
        return estimate_max_samples((previous.size, last.size), (previous.n_bytes, last.n_bytes))

    @property
    def _last_step_length(self) -> float:
        return math.log(self.last.size / self.previous.size, SIZE_RATIO) or 1

    def predict_scores(self, n_samples: float) -> dict[str, Score]:
        """Return the validation scores that a fit on `n_samples` would have."""
        scores = dict(self.last.scores)
        for name, gain in self.gains.items():
            if gain.value > 0:
                factor = self._sum_future_gains(self._estimate_gain_decay(name), n_samples)
                scores[name] = scores[name].add_clipped(gain * factor)
        return scores

    def compute_extrapolated_gains(self, n_samples: int) -> dict[str, float]:
        """Return the part of each score at `n_samples` that no fit has shown, if truncated."""
        scores = self.predict_scores(n_samples) if self.is_truncated else {}
        return {name: (score - self.last.scores[name]).value for name, score in scores.items()}

    def can_extrapolate_to(self, n_samples: int) -> bool:
        """Return True if `predict_scores` is accurate even if the error keeps its current decay."""
        worst_case = self._sum_future_gains(self.error_ratio, n_samples)
        assumed = self._sum_future_gains(DEFAULT_GAIN_DECAY, n_samples)
        error = max(gain.value + gain.std for gain in self.gains.values()) * (worst_case - assumed)
        # A curve that is flat at the baseline may still rise later.
        return self.last.beats_baseline and error <= MAX_EXTRAPOLATION_ERROR

    def _sum_future_gains(self, decay: float, n_samples: float) -> float:
        """Return the geometric series of the gains up to `n_samples`, in units of the last gain."""
        n_steps = math.log(n_samples / self.last.size, SIZE_RATIO)
        return (1 - decay**-n_steps) / (decay**self._last_step_length - 1)

    def _estimate_gain_decay(self, name: str) -> float:
        """Return `DEFAULT_GAIN_DECAY`, unless the fits of a truncated curve show a slower decay."""
        if not (self.is_truncated and name in self.early_gains):
            return DEFAULT_GAIN_DECAY
        measured = math.sqrt(max(self.early_gains[name].value, 0) / self.gains[name].value)
        return min(max(measured, self.error_ratio), DEFAULT_GAIN_DECAY)


@report_phase("Target")
def fit_learning_curve(
    learner: Learner,
    reference: Reference,
    prober: Prober,
    scorer: SubsetScorer,
    n_required: int,
    budget: Budget,
    n_training: int,
) -> LearningCurve:
    """Fit growing prefixes of the first `n_training` samples, each of at least `n_required`.

    With another model as `reference`, that is fitted once, on all training samples. With
    ``reference="full"``, the curve goes up to all of them. Otherwise it goes up to
    `get_target_size`, with the exceptions that the loop below lists.
    """
    pool = prober.pool
    if isinstance(reference, ReferenceModel) and not reference.is_learner:
        learner = make_learner(reference.template, pool.classes, learner.n_jobs)
        point = _fit_point(learner, reference.fit_params, prober, scorer, n_training)
        return LearningCurve(point, point)

    is_full = isinstance(reference, ReferenceModel)
    target_size = n_training if is_full else get_target_size(learner.template, n_training)
    n_steps_down = max(
        1, int(math.log(target_size / max(MIN_SUBSET_SIZE, 2 * n_required), SIZE_RATIO))
    )
    n_steps_up = math.ceil(math.log(n_training / target_size, SIZE_RATIO))
    curve: LearningCurve | None = None
    all_gains: list[dict[str, Score]] = [{}] * 3  # Padded, so that all_gains[-3] exists.
    for step in range(-n_steps_down, n_steps_up + 1):  # Step 0 has target_size samples.
        size = max(n_required, min(int(target_size * SIZE_RATIO**step), n_training))
        if curve and curve.previous is not curve.last and not is_full:
            is_large_enough = step >= -1 and curve.last.size >= MIN_EXTRAPOLATION_SIZE
            if is_large_enough and curve.can_extrapolate_to(len(pool)):
                break  # The curve has flattened, so the largest fits are not needed.
            # Exceed target_size only while no fit scores above a constant prediction.
            if step > 0 and curve.last.beats_baseline:
                return replace(curve, is_truncated=True)
            if size > curve.max_samples and (size := int(curve.max_samples)) < 2 * curve.last.size:
                break  # Memory allows no fit that is much larger than the last.
        if curve and _is_next_fit_too_slow(curve, budget):
            return replace(curve, timed_out=True)

        report_values(fitting=size)
        with SuppressLearnerError(enabled=size < n_training) as outcome:
            warm_start_model = curve.last.model if curve else None
            point = _fit_point(learner, pool.fit_params, prober, scorer, size, warm_start_model)
        if outcome.has_failed:
            continue
        if curve and budget.is_expired():  # The deadline may have interrupted this fit.
            return replace(curve, timed_out=True)

        curve = LearningCurve(curve.last if curve else point, point)
        score = point.scores[scorer.scoring.main_key]
        report_values(fitting=None, n_samples=size, score=score.value)
        if curve.previous is not point:
            all_gains.append(curve.gains)
            curve = replace(curve, early_gains=all_gains[-3])
            loss = curve.predict_scores(len(pool))[scorer.scoring.main_key] - score
            report_values(loss=format_loss(loss.value, loss.std))
    assert curve is not None
    return curve


def _fit_point(
    learner: Learner,
    fit_params: dict[str, Any],
    prober: Prober,
    scorer: SubsetScorer,
    size: int,
    warm_start_model: Any = None,
) -> CurvePoint:
    start_time, indices = time.perf_counter(), np.arange(size)
    model = learner.fit(prober.pool.get_training_set(indices, fit_params), warm_start_model)
    probe = prober.bind_model(learner, model, indices)
    predictions = probe.predict(prober.validation_range)
    scores = scorer.compute_guarded_scores(model, predictions, indices)
    is_above_baseline = scorer.beats_baseline(scores)
    seconds = time.perf_counter() - start_time
    n_bytes = estimate_fit_bytes(learner.template, model, size)
    return CurvePoint(
        size,
        learner,
        fit_params,
        model,
        probe,
        predictions.margins,
        scores,
        is_above_baseline,
        seconds,
        n_bytes,
    )


def _is_next_fit_too_slow(curve: LearningCurve, budget: Budget) -> bool:
    """Return True if the next fit would take over a third of the remaining time."""
    measured_growth = curve.last.seconds / (curve.previous.seconds + 1e-9)
    growth = min(max(SIZE_RATIO, measured_growth), SIZE_RATIO**2)  # Linear to quadratic.
    return 3 * curve.last.seconds * growth > budget.remaining_seconds
