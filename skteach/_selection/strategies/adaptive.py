"""``strategy="adaptive"``, the default: teach toward a target, and stop by a validation loss.

It is Figure 1 of Dasgupta et al. (2019) with two changes for noisy labels and slow learners.
Weights rise with a sample's margin deficit against the target, and not only on mistakes. And they
rise until the set has grown by a fraction of its size, so that few fits are needed.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from skteach._selection.incremental.start import StartState
from skteach._selection.incremental.warm_start import reuse_previous_set
from skteach._selection.learners.class_weights import compute_class_weights
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.learners.reweighted import set_weight_scale
from skteach._selection.loop import LoopMember, TeachingLoop
from skteach._selection.pool import Pool
from skteach._selection.result import Selection
from skteach._selection.rounds import run_round
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget, is_within_tol, needs_all_samples
from skteach._selection.strategies.batches import BatchChooser
from skteach._selection.strategies.completion import complete_converged, complete_unconverged
from skteach._selection.strategies.misclassified import select_misclassified
from skteach._selection.strategies.split import (
    Extender,
    add_required_samples,
    choose_initial_set,
    split_pool,
)
from skteach._selection.target.member import Member, fit_member, record_losses, share_margins
from skteach._selection.target.reference import Reference, ReferenceModel
from skteach._utils.pipelines import get_last_step
from skteach._utils.progress import report_phase
from skteach._utils.warning_filters import suppress_warnings


@suppress_warnings()
def select_adaptive(
    learner: Learner,
    pool: Pool,
    *,
    scoring: Scoring,
    budget: Budget,
    start: StartState,
    rng: np.random.Generator,
    tol: float,
    reference: Reference,
    held_out: NDArray | None = None,
    members: dict[str, Learner] | None = None,
    extend_for_learner: Extender | None = None,
    shares_margins: bool = False,
    **_: Any,
) -> Selection:
    """Grow the set until every guarded score is within `tol` of the target's.

    `held_out` are the input indices of the user's validation set. The `members` of a committee are
    taught in place of `learner`, whose own required samples `extend_for_learner` adds. For
    `shares_margins`, see `share_margins`.
    """
    # A scorer must see the true class fractions.
    if not pool.is_regression and not scoring.scorers:
        pool = pool.move_rare_classes_forward()
    named = members or {"": learner}
    learners = list(named.values())
    scorings = [_adapt_scoring(scoring, pool, name, each.template) for name, each in named.items()]
    scoring, max_samples = scorings[0], budget.max_samples
    if selection := reuse_previous_set(learners[0], pool, scoring, start, max_samples, tol):
        return selection

    def extend_set(pool: Pool, indices: NDArray) -> NDArray:
        for each in learners:
            indices = add_required_samples(each, pool, indices, max_samples)
        return extend_for_learner(pool, indices) if extend_for_learner else indices

    # 1. Hold out a validation set.
    pool, n_required, n_training = split_pool(pool, start, max_samples, held_out, extend_set)
    scorers = [SubsetScorer(pool, np.arange(n_training, len(pool)), each) for each in scorings]
    previous_indices = start.get_initial_set(pool, max_samples, np.empty(0, np.intp))
    selection = Selection(learners[0], pool, scoring, previous_indices, stop_reason="")
    if not all(scorer.can_score() for scorer in scorers):  # No loss can be measured.
        if held_out is not None:
            raise ValueError(
                "y must take at least two values in the test samples of cv's first split."
            )
        if max_samples >= len(pool):
            return selection.select_all(start.losses)
        options: dict[str, Any] = {"budget": budget, "start": start, "rng": rng, "tol": tol}
        goal = None if isinstance(reference, ReferenceModel) else reference
        return select_misclassified(learners[0], pool, scoring=scoring, reference=goal, **options)

    # 2. Fit each learner's target.
    prober = Prober(pool, n_training, learner.n_jobs, len(learners))
    options = {"reference": reference, "prober": prober, "n_required": n_required, "budget": budget}
    fit_target = partial(fit_member, start=start, has_final_round=not members, **options)
    taught: list[Member] = prober.map_members(fit_target, learners, scorers)
    indices = previous_indices if len(previous_indices) else np.arange(n_required)
    if len(previous_indices) and n_required != len(choose_initial_set(pool, max_samples)):
        # A learner failed on the initial set, so the previous set may lack a category too.
        indices = extend_set(pool, indices)
    # curve.max_samples is the largest training set that working_memory allows.
    size_limit = int(
        min(max_samples, max(len(indices), min(each.curve.max_samples for each in taught)))
    )
    if size_limit >= len(pool) and not any(member.has_usable_target for member in taught):
        return selection.select_all(start.losses)
    if shares_margins:
        share_margins(taught, prober)
    if start.losses:  # In a stream, the target has seen only the samples that were buffered.
        old_round = run_round(learner, prober, scoring, start.get_previous_set(pool), len(pool))
        taught[0].scores.add_discarded_gain(old_round, start.losses, len(pool.y) - start.n_old)

    # 3. In each round: fit and probe, test the stopping rule, and add a batch.
    n_resumed = len(indices) if len(previous_indices) else 0
    chooser = BatchChooser(taught, prober, n_resumed, size_limit, rng)
    loop_members = [
        LoopMember(each.learner, each.scorer.scoring, each.scores.compute_losses) for each in taught
    ]
    loop = TeachingLoop(loop_members, prober, replace(budget, max_samples=size_limit), indices)
    # If max_time ended a learning curve, its scores are too low, so matching them is not enough.
    has_timed_out = any(member.curve.timed_out for member in taught)
    with report_phase("Teaching"):
        while current := loop.run_next_round():
            # A loss estimate needs two rounds, unless the set was resumed.
            can_stop = (n_resumed or len(loop.rounds) > 1) and not has_timed_out
            if can_stop and is_within_tol(loop.rounds, tol):
                # Both reasons mean that the loss is within tol.
                loop.stop_reason = "plateau" if reference is None else "goal"
            elif needs_all_samples(loop.rounds, tol, chooser.max_useful_size):
                loop.stop_reason = "nothing_left"
            else:
                loop.add_batch(chooser.choose_batch(current))

    # 4. Record the loss, and add validation samples or all samples if they are needed.
    # If a stream's whole buffer misleads the learner, it is no alternative to the best round.
    keeps_best = taught[0].curve.is_uniform and loop.stop_reason == "nothing_left"
    result = loop.get_selected_round(keeps_best)
    selection.indices = selection.trial_indices = result.indices
    selection.trial_model, selection.validation_indices = result.model, scorers[0].indices
    selection.learner = set_weight_scale(selection.learner, result.weight_scale)
    selection.stop_reason, selection.rounds = loop.stop_reason, loop.rounds
    has_converged = loop.stop_reason in ("goal", "plateau")
    needs_last_round = (
        taught[0].scores.validation_gain if has_converged else loop.stop_reason == "nothing_left"
    )
    if needs_last_round and len(loop.rounds) >= budget.max_iter:
        selection.stop_reason, has_converged = "max_iter", False
    if has_converged:
        complete_converged(selection, loop, taught, chooser, n_required, budget)
    elif keeps_best:
        record_losses(selection, taught, [result])
    else:
        complete_unconverged(selection, result, taught, max_samples, size_limit)
    return selection


def _adapt_scoring(scoring: Scoring, pool: Pool, member_name: str, template: Any) -> Scoring:
    """Return `scoring` with the guards that depend on the learner."""
    scoring = replace(scoring, member_name=member_name)
    if not pool.is_regression:
        class_weights = compute_class_weights(template, pool)
        return replace(scoring, class_weights=class_weights, classes=pool.classes.tolist())
    score = getattr(type(get_last_step(template)), "score", RegressorMixin.score)
    return replace(scoring, has_own_score=score is not RegressorMixin.score)
