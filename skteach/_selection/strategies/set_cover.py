"""``strategy="set_cover"``: Figure 1 of Dasgupta et al. (2019)."""

import math
from functools import partial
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
from skteach._selection.strategies.pool_loop import compute_min_score, teach_on_pool
from skteach._selection.strategies.weights import CoverWeights
from skteach._selection.target.reference import Reference


def select_set_cover(
    learner: Learner,
    pool: Pool,
    *,
    scoring: Scoring,
    budget: Budget,
    start: StartState,
    rng: np.random.Generator,
    tol: float,
    reference: Reference,
    delta: float,
    log_n_hypotheses: float | None,
    **_: Any,
) -> Selection:
    """Run Figure 1 with lambda = ln(N / delta), from one sample of each class."""
    min_score = compute_min_score(learner, pool, scoring, reference, tol)
    log_n = math.log(len(pool)) if log_n_hypotheses is None else log_n_hypotheses
    choose_batch = partial(
        choose_cover_batch, CoverWeights(len(pool), log_n - math.log(delta), rng)
    )
    indices = pool.get_first_per_class()
    return teach_on_pool(learner, pool, scoring, budget, start, indices, choose_batch, min_score)


def choose_cover_batch(weights: CoverWeights, current: Round) -> NDArray:
    """Return the samples that one iteration of Figure 1 adds to S, given the learner's h.

    The paper's learner is correct on all of S. For one that is not, the two marked extensions
    follow Cicalese, Filho, Laber and Molinaro (2020). With the paper's learner the first has no
    effect, and the second runs only in the event of probability delta that Figure 1 never halts.
    """
    misclassified = current.get_misclassified()  # Delta(h). Extension: without the samples in S.
    if not len(misclassified):
        return misclassified
    while not len(batch := weights.double_weights(misclassified)):
        # Extension: with no new sample the learner would return the same h, so double lambda.
        weights.reset(2 * weights.rate)
    return batch
