"""Teaching without a validation set: every round probes and scores the whole pool."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.loop import LoopMember, TeachingLoop
from skteach._selection.pool import Pool
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import Scoring
from skteach._selection.stopping import Budget
from skteach._selection.target.reference import Reference, compute_goal
from skteach._utils.progress import report_phase
from skteach._utils.warning_filters import suppress_warnings


@suppress_warnings()
def teach_on_pool(
    learner: Learner,
    pool: Pool,
    scoring: Scoring,
    budget: Budget,
    start: StartState,
    initial_indices: NDArray,
    choose_batch: Callable[[Round], NDArray],
    min_score: float,
) -> Selection:
    """Add batches until the main score on the pool reaches `min_score` (see `compute_min_score`).

    `initial_indices` must contain every class; a warm start replaces them by the previous set.
    ``choose_batch(round)`` must return unique pool indices that are not in ``round.indices``. An
    empty batch stops with "nothing_left", or "all_rows" if every sample is selected. If `budget`
    stops the loop, the set of the best round is returned, which may not be the last.
    """
    indices = start.get_initial_set(pool, budget.max_samples, initial_indices)
    loop = TeachingLoop(
        [LoopMember(learner, scoring)], Prober(pool, len(pool), learner.n_jobs), budget, indices
    )
    with report_phase("Teaching"):
        while current := loop.run_next_round():
            if current.score >= min_score - 1e-12:
                loop.stop_reason = "goal"
            else:
                loop.add_batch(choose_batch(current))
    if not any(np.isfinite(each.score) for each in loop.rounds):
        raise ValueError("scoring gave no finite score in any round, so no set can be chosen.")
    result = loop.get_selected_round()
    selection = Selection(learner, pool, scoring, result.indices, loop.stop_reason, loop.rounds)
    selection.trial_model = result.model
    return selection.select_all(start.losses) if len(result.indices) == len(pool) else selection


def compute_min_score(
    learner: Learner, pool: Pool, scoring: Scoring, reference: Reference, tol: float
) -> float:
    """Return the score on the pool at which one of the paper's strategies stops.

    Their scores can stay flat for many rounds, so without a reference only a nearly perfect
    accuracy stops them. An arbitrary scorer has no known maximum.
    """
    goal = compute_goal(reference, pool, scoring, learner.n_jobs)
    if goal is None:
        goal = 1 if tol and not scoring.scorers else np.inf
    return goal - tol
