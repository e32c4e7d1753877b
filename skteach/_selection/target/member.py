"""A learner that is being taught, together with its target. Without a committee there is one."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.learners.reweighted import get_plain_learner
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget
from skteach._selection.target.learning_curve import LearningCurve, fit_learning_curve
from skteach._selection.target.margins import TargetMargins
from skteach._selection.target.reference import Reference
from skteach._selection.target.scores import TargetScores


@dataclass(frozen=True)
class Member:
    """The target's `scores` decide when to stop, and its `margins` which samples to add."""

    learner: Learner
    scorer: SubsetScorer  # Of the validation set.
    curve: LearningCurve
    scores: TargetScores
    margins: TargetMargins

    @property
    def has_usable_target(self) -> bool:
        """False if the target is no better than a constant prediction, and so shows no loss."""
        is_informative = self.scorer.beats_baseline(self.curve.last.scores, use_auc=True)
        return is_informative or self.scores.is_external or self.curve.timed_out


def fit_member(
    learner: Learner,
    scorer: SubsetScorer,
    *,
    reference: Reference,
    prober: Prober,
    n_required: int,
    budget: Budget,
    start: StartState,
    has_final_round: bool,
) -> Member:
    """Fit the target of `learner`, on the training samples or on a stream's uniform subsample.

    A stream's buffer holds mostly difficult and recent samples, which can mislead a learner. The
    uniform subsample is used if it gives a clearly better model.
    """
    plain, pool, key = get_plain_learner(learner), prober.pool, scorer.scoring.main_key
    fit_curve = partial(fit_learning_curve, plain, reference, prober, scorer, n_required, budget)
    curve, others = fit_curve(prober.n_training), pool.input_indices[n_required : prober.n_training]
    n_uniform = int(np.isin(others, start.uniform_input_indices).sum())
    if pool.n_discarded and n_uniform > n_required:
        with SuppressLearnerError():
            uniform_curve = fit_curve(n_required + n_uniform)
            gain = uniform_curve.last.scores[key] - curve.last.scores[key]
            curve = replace(uniform_curve, is_uniform=True) if gain.value > 2 * gain.std else curve
    scores = TargetScores(curve, scorer, reference, has_final_round)
    return Member(learner, scorer, curve, scores, TargetMargins(curve, scorer, n_required, budget))


def share_margins(members: list[Member], prober: Prober) -> None:
    """Teach all members toward the mean of their targets' margins, which must have one unit.

    If the members are different and about equally accurate, that mean has less noise than any of
    them, and takes the role of the auxiliary model.
    """
    targets = [member.margins for member in members]
    mean = np.mean(prober.map_members(TargetMargins.compute_learner_margins, targets), axis=0)
    for target in targets:
        target.shared = mean


def record_losses(selection: Selection, members: list[Member], rounds: list[Round]) -> None:
    """Store in `selection` the losses that `estimate_losses` gives for `rounds`."""
    if any(member.curve.timed_out for member in members):  # A full fit's scores are unknown.
        return
    main_losses, target_scores = [], []
    for number, member in enumerate(members):
        scoring = member.scorer.scoring
        losses = member.scores.estimate_losses([each.get_parts()[number] for each in rounds])
        selection.measured_losses.append((scoring, losses))
        main = losses[scoring.main_key]
        main_losses.append((main.value + member.scores.validation_gain, main.std))
        target_scores.append(member.scores.scores[scoring.main_key].value)
    selection.loss, selection.loss_std = max(main_losses)
    selection.target_score = float(np.mean(target_scores))
    if not scoring.member_name:  # A later run can reuse only those of a single learner.
        selection.losses = losses
