"""The validation scores that the rounds must reach, and the losses against them."""

import math
from dataclasses import replace

import numpy as np

from skteach._selection.result import LossEstimate
from skteach._selection.rounds import Round, RoundLosses
from skteach._selection.scoring.guards import (
    ABSOLUTE_SCORE,
    DEFAULT_SCORE,
    STRICT_ABSOLUTE_SCORE,
    Scoring,
    get_tol_factor,
)
from skteach._selection.scoring.metrics import Score
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import estimate_losses
from skteach._selection.target.learning_curve import SIZE_RATIO, LearningCurve
from skteach._selection.target.reference import Reference, ReferenceModel, is_external_reference

# If training on the validation samples too would raise the main score by more than this, the rounds
# are compared with a fit without them, and a final round selects some of them.
MIN_VALIDATION_GAIN = 0.003
# The target's absolute score over its R² is 1 for normal data. Above this, y has outliers.
OUTLIER_SCORE_RATIO = 1.25


class TargetScores:
    """The scores of a fit on all samples, predicted from `curve`, or the goal in `reference`.

    Attributes
    ----------
    scores : dict
        The guarded scores to reach, by name.
    validation_gain : float
        The expected increase of the main score from also training on the validation samples, which
        `scores` excludes. A gain up to `MIN_VALIDATION_GAIN` stays in `scores`, and this is 0.
    carried_losses : dict
        In a stream, the losses that are due to discarded samples.
    is_external : bool
        Whether the target is a goal or another model, and not the learner on all samples.
    """

    def __init__(
        self,
        curve: LearningCurve,
        scorer: SubsetScorer,
        reference: Reference,
        has_final_round: bool,
    ) -> None:
        pool, n_validation = scorer.pool, len(scorer.indices)
        self._curve, self._pool, self._n_validation = curve, pool, n_validation
        self._scoring = scorer.scoring
        main = scorer.scoring.main_key
        self.validation_gain = 0.0
        self.carried_losses: dict[str, LossEstimate] = {}
        self.is_external = is_external_reference(reference)
        is_goal = not isinstance(reference, ReferenceModel | None)
        available = set(map(self._scoring.get_name, [main] if is_goal else curve.last.scores))
        if unknown := set(self._scoring.bounds or ()) - available:
            raise ValueError(
                f"tol has {sorted(unknown)}, but this learner and data have only "
                f"{sorted(available)}{', since reference is a number' if is_goal else ''}."
            )
        if not isinstance(reference, ReferenceModel | None):
            self.scores, self._extrapolated_gains = {main: Score(reference)}, {}
            return
        n_training = len(pool) - n_validation
        # This size is len(pool), except in a stream, whose validation set is a fraction of n_seen.
        full_size = n_training * (pool.n_seen / (pool.n_seen - n_validation))
        self.scores = curve.predict_scores(full_size)
        self._extrapolated_gains = curve.compute_extrapolated_gains(len(pool))
        if not all(
            np.isfinite(score.value) for key, score in self.scores.items() if key != "score"
        ):
            raise ValueError(
                "scoring gave no finite score for the target, so no set can be chosen."
            )
        training_scores = curve.predict_scores(n_training)
        gain = self.scores[main].value - training_scores[main].value
        if has_final_round and gain > MIN_VALIDATION_GAIN:
            self.scores, self.validation_gain = training_scores, gain
        unguarded = _list_unguarded_keys(curve.last.scores, self._scoring)
        self.scores = {key: score for key, score in self.scores.items() if key not in unguarded}

    def compute_losses(self, current: Round) -> RoundLosses:
        """Return the target's scores minus the round's."""
        scores = current.validation_scores
        factors = {name: get_tol_factor(name) for name in self.scores if name in scores}
        losses = [(self.scores[name] - scores[name]) * (1 / each) for name, each in factors.items()]
        gains = [self._extrapolated_gains.get(name, 0) / each for name, each in factors.items()]
        # Models that agree on every validation sample still get the error of half a sample.
        stds = [math.hypot(loss.std, 0.5 / self._n_validation) for loss in losses]
        values = [loss.value for loss in losses]
        weights = [self._scoring.get_weight(name) for name in factors]
        labels = [self._scoring.get_label(name) for name in factors]
        return RoundLosses(
            list(factors),
            np.array(values),
            np.array(stds),
            np.array(gains),
            np.array(weights),
            labels,
        )

    def add_discarded_gain(
        self, previous_round: Round, previous_losses: dict[str, LossEstimate], n_new: int
    ) -> None:
        """Raise the scores by the amount that a stream's discarded samples would add to them.

        The expected loss of the previous set is `previous_losses` plus the gain from the `n_new`
        samples. The expected loss minus the measured one is added to `scores`, clipped to between 0
        and the learning curve's gain from the size of the pool to that of the stream.
        """
        n_seen, n_pool = self._pool.n_seen, len(self._pool)
        curve = replace(self._curve, is_truncated=True)
        all_scores, pool_scores = curve.predict_scores(n_seen), curve.predict_scores(n_pool)
        # The pool represents all samples, so the new ones add what their fraction of it would.
        old_scores = curve.predict_scores(n_pool * max(n_seen - n_new, 1) / n_seen)
        measured = self.compute_losses(previous_round)
        for name, measured_loss in zip(measured.names, measured.values, strict=True):
            if name not in previous_losses:
                continue
            factor, pool_score = get_tol_factor(name), pool_scores[name].value
            expected = previous_losses[name].value + (pool_score - old_scores[name].value) / factor
            # Without the standard error, one underestimated curve would erase the loss for good.
            std = curve.gains[name].std * math.log(n_seen / n_pool, SIZE_RATIO)
            bound = (all_scores[name].value - pool_score + std) / factor
            deficit = float(np.clip(expected - measured_loss, 0, bound))
            self.carried_losses[name] = LossEstimate(deficit, previous_losses[name].std, 0.0)
            self.scores[name] = self.scores[name].add_clipped(Score(deficit * factor))

    def estimate_losses(self, rounds: list[Round]) -> dict[str, LossEstimate]:
        """Return the losses that `stopping.estimate_losses` gives for `rounds`, by key."""
        assert rounds[-1].losses is not None
        pool_scores = self._curve.predict_scores(len(self._pool))
        limits, losses = self._curve.predict_scores(math.inf), {}
        for name, value, std in zip(rounds[-1].losses.names, *estimate_losses(rounds), strict=True):
            gain = (limits[name].value - pool_scores[name].value) / get_tol_factor(name)
            losses[name] = LossEstimate(float(value), float(std), gain)
        return losses


def _list_unguarded_keys(scores: dict[str, Score], scoring: Scoring) -> list[str]:
    """Return the regression scores that a scalar tol should not bound, given the target's `scores`.

    The absolute error matters only to a learner that does at least as well on it as on R². If it
    does much better, outliers hide a loss in R². A ``score`` outside (0, 1] has an unknown unit.
    """
    if ABSOLUTE_SCORE not in scores or scoring.bounds is not None:
        return [STRICT_ABSOLUTE_SCORE]
    absolute, r2 = scores[ABSOLUTE_SCORE].value, scores[DEFAULT_SCORE].value
    has_outliers = absolute > OUTLIER_SCORE_RATIO * max(r2, 0)
    is_guarded = {
        STRICT_ABSOLUTE_SCORE: has_outliers,
        ABSOLUTE_SCORE: absolute >= r2 and not has_outliers,
        "score": 0 < scores.get("score", Score(0)).value <= 1,
    }
    return [key for key, value in is_guarded.items() if not value]
