"""``strategy="adaptive"`` without a validation set.

That is classification with ``labels="reference"``, or with ``tol=0`` and no ``max_samples``. It is
also any pool whose validation set cannot be scored.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.interface import Learner
from skteach._selection.pool import Pool
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import Scoring
from skteach._selection.stopping import Budget
from skteach._selection.strategies.pool_loop import teach_on_pool
from skteach._selection.strategies.priorities import compute_batch_size, compute_error_priorities
from skteach._selection.strategies.split import choose_initial_set
from skteach._selection.strategies.weights import CoverWeights
from skteach._selection.target.reference import Reference, compute_goal


def select_misclassified(
    learner: Learner,
    pool: Pool,
    *,
    scoring: Scoring,
    budget: Budget,
    start: StartState,
    rng: np.random.Generator,
    tol: float,
    reference: Reference,
    **_: Any,
) -> Selection:
    """Add batches of misclassified samples until there are none, or `reference` is within `tol`."""
    goal = compute_goal(reference, pool, scoring, learner.n_jobs)
    min_score = math.inf if goal is None else goal - tol
    weights = CoverWeights(len(pool), 1, rng)

    def choose_batch(current: Round) -> NDArray:
        if not len(current.get_misclassified()):
            return current.indices[:0]
        candidates = pool.get_complement(current.indices)
        priorities = compute_error_priorities(current.margins[candidates])
        return weights.draw_batch(candidates, priorities, compute_batch_size(len(current.indices)))

    indices = choose_initial_set(pool, budget.max_samples)
    return teach_on_pool(learner, pool, scoring, budget, start, indices, choose_batch, min_score)
