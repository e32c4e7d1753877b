"""The margin that teaching aims for on each sample: the paper's target, h*."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import ModelProbe
from skteach._selection.pool import SampleBlock, TrainingSet
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget
from skteach._selection.target.auxiliary import AuxiliaryLearner, fit_auxiliary_model
from skteach._selection.target.costs import get_subsample_size
from skteach._selection.target.learning_curve import SIZE_RATIO, LearningCurve
from skteach._utils.progress import report_step
from skteach._utils.workers import SharedValue

# A model whose training score exceeds its validation score by this much has memorized noise.
OVERFIT_GAP = 0.07
# The *variation* is the RMS difference between the margins of the curve's last two fits. Below this
# fraction of the RMS *margin error*, which is the sufficient margin minus the actual one, the
# learner is stable and gets no auxiliary model.
MIN_RELATIVE_VARIATION = 0.2
# The auxiliary model may move the margins by this multiple of the variation.
MAX_AUXILIARY_SHIFT = 1.5


class _MarginCache:
    """One model's margins. A sample is probed when it is first requested."""

    def __init__(self, probe: ModelProbe) -> None:
        self._probe, self.values = probe, np.full(len(probe.prober.pool), np.nan)

    def get_margins(self, indices: NDArray) -> NDArray:
        missing = indices[np.isnan(self.values[indices])]
        self.values[missing] = self._probe.compute_margins(missing)
        return self.values[indices]


class TargetMargins:
    """A weighted mean of the margins of the curve's last model and of an auxiliary model.

    All work is done on demand. Every fit must include the first `n_required` samples of the pool.
    """

    def __init__(
        self, curve: LearningCurve, scorer: SubsetScorer, n_required: int, budget: Budget
    ) -> None:
        self.curve, self._validation_scorer, self._prober = curve, scorer, curve.last.probe.prober
        self.pool, self._n_required, self._budget = scorer.pool, n_required, budget
        self.class_weights = scorer.scoring.class_weights
        self.shared: NDArray | None = None  # If set, it replaces the margins of the whole pool.

    def compute_learner_margins(self) -> NDArray:
        """Return the margins of the whole pool, without an auxiliary model."""
        return self._learner_margins.get_margins(np.arange(len(self.pool)))

    def get_margins(self, indices: NDArray) -> NDArray:
        """Return the margins of `indices`, which must be sorted."""
        if self.shared is not None:
            return self.shared[indices]
        auxiliary, weight = self._auxiliary
        if auxiliary and weight == 1:
            return auxiliary.get_margins(indices)
        margins = self._learner_margins.get_margins(indices)
        if auxiliary:
            return weight * auxiliary.get_margins(indices) + (1 - weight) * margins
        return margins

    @cached_property
    def _auxiliary(self) -> tuple[_MarginCache | None, float]:
        """The auxiliary model's margins, and their weight in the mean.

        The weight is at most 1, shifts the margins by at most `MAX_AUXILIARY_SHIFT` times the
        variation, and does not increase the mean squared margin error on the validation set.
        """
        pool, point = self.pool, self.curve.last
        sample_weights = self._validation_scorer.class_weighted

        def compute_rms(values: NDArray) -> float:
            return float(np.sqrt(sample_weights @ np.square(values, dtype=float))) + 1e-300

        def compute_margin_errors(margins: NDArray) -> NDArray:
            return pool.sufficient_margin - (margins if pool.is_regression else margins.clip(-1, 1))

        errors = compute_margin_errors(point.margins)
        variation = compute_rms(point.margins - self.curve.previous.margins)
        if variation < MIN_RELATIVE_VARIATION * compute_rms(errors):
            return None, 0

        has_decision_values = point.learner.margin_kind != "probability"
        learner = AuxiliaryLearner(
            point.learner.template, pool.is_regression, has_decision_values, self.class_weights
        )
        size = max(point.size, get_subsample_size(self._prober.n_training))
        size, timeout = min(size, SIZE_RATIO * point.size), self._budget.remaining_seconds / 2
        report_step(refresh=True, fitting="auxiliary")
        if (model := fit_auxiliary_model(learner, pool, size, timeout)) is None:
            return None, 0

        cache = _MarginCache(self._prober.bind_model(learner, model, np.arange(0)))
        margins = cache.get_margins(self._validation_scorer.indices)
        change = errors - compute_margin_errors(margins)
        # At this weight, the mean squared error is back at that of the learner alone.
        break_even = 2 * sample_weights @ (errors * change) / compute_rms(change) ** 2
        shift_limit = MAX_AUXILIARY_SHIFT * variation / compute_rms(margins - point.margins)
        weight = min(1, break_even, shift_limit)
        return (cache, weight) if weight > 0 else (None, 0)

    @cached_property
    def _learner_margins(self) -> _MarginCache:
        """The last model's margins, out of fold on its training samples if it overfits."""
        point = self.curve.last
        cache = _MarginCache(point.probe)
        cache.values[self._validation_scorer.indices] = point.margins
        indices = np.arange(min(point.size, self._prober.first_segment_size))
        scorer = replace(self._validation_scorer, indices=indices)
        training_score = scorer.compute_default_score(cache.get_margins(indices)).value
        if training_score > 1 - point.error_rate.value + OVERFIT_GAP:
            report_step(refresh=True, fitting="folds")
            cache.values[: point.size] = self._cross_validate_margins()
        return cache

    def _cross_validate_margins(self) -> NDArray:
        """Return the margins of the last model's training samples, from two stratified folds."""
        point, pool = self.curve.last, self.pool
        indices, folds = np.arange(point.size), pool.class_ranks[: point.size] % 2
        tasks = []
        for fold in (0, 1):
            train_indices = indices[(folds != fold) | (indices < self._n_required)]
            data = pool.get_training_set(train_indices, point.fit_params)
            block = pool.get_block(indices[folds == fold], train_indices)
            tasks.append((point.learner, SharedValue(data), SharedValue(block)))
        margins = np.empty(point.size)
        results = self._prober.workers.map(_fit_and_compute_margins, tasks, is_slow=True)
        margins[folds == 0], margins[folds == 1] = results
        return point.probe.normalize(margins)


def _fit_and_compute_margins(learner: Learner, data: TrainingSet, block: SampleBlock) -> NDArray:
    return learner.probe(learner.fit(data), block).margins
