"""``strategy="disagreement"``: Section 4.1 of Dasgupta et al. (2019).

A sample is *uncertain* if the learner can fit the current set together with a wrong label for it.
The samples are visited in random order, and the uncertain ones are selected.
"""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.interface import Learner
from skteach._selection.pool import Pool, TrainingSet
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import Scoring
from skteach._selection.stopping import Budget
from skteach._selection.strategies.pool_loop import compute_min_score, teach_on_pool
from skteach._selection.target.reference import Reference
from skteach._utils.workers import WorkerPool

MAX_REFITS = 20_000
# Workers test at most this many samples each in advance of the first uncertain one.
MAX_LOOKAHEAD_PER_WORKER = 32


def check_refit_count(pool: Pool) -> None:
    """Raise ValueError if the pool would take more than `MAX_REFITS` refits."""
    n_refits = len(pool) * (len(pool.classes) - 1)
    if n_refits > MAX_REFITS:
        raise ValueError(
            f"The pool is too large for strategy='disagreement': {len(pool)} samples and "
            f"{len(pool.classes)} classes take {n_refits} refits, and the limit is {MAX_REFITS}. "
            "Pass fewer samples, or use strategy='adaptive'."
        )


def select_disagreement(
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
    """Add one uncertain sample in each round."""
    min_score = compute_min_score(learner, pool, scoring, reference, tol)
    choose_batch = _UncertaintySearch(learner, pool, budget, rng).choose_sample
    indices = pool.get_first_per_class()
    return teach_on_pool(learner, pool, scoring, budget, start, indices, choose_batch, min_score)


class _UncertaintySearch:
    def __init__(self, learner: Learner, pool: Pool, budget: Budget, rng: np.random.Generator):
        self.learner, self.pool, self.budget, self.rng = learner, pool, budget, rng

    @cached_property
    def queue(self) -> NDArray:
        """The samples that have not been visited yet."""
        return self.rng.permutation(len(self.pool))

    @cached_property
    def workers(self) -> WorkerPool:
        return WorkerPool(self.learner.n_jobs, prefer="processes")

    def choose_sample(self, current: Round) -> NDArray:
        """Return the next uncertain sample or, once all are visited, a misclassified one.

        A real learner may fail to fit a label that some hypothesis fits, so a sample that seemed
        certain can be misclassified later.
        """
        if len(self.queue):
            indices, is_wrong = current.indices, current.margins < 0
            if n_wrong := np.count_nonzero(is_wrong[indices]):
                raise ValueError(
                    "strategy='disagreement' needs a learner that can fit all of its examples, but "
                    f"this one is wrong on {n_wrong} of its {len(indices)} training samples. "
                    "Regularise it less, or use strategy='adaptive'."
                )
            queue = self.queue[~np.isin(self.queue, indices)]
            # A sample that the current model misclassifies is uncertain, without a refit.
            n_correct = int(np.append(is_wrong[queue], True).argmax())
            self.queue = queue[self._count_certain(queue[:n_correct], indices) :]
        return self.queue[:1] if len(self.queue) else current.get_misclassified()[:1]

    def _count_certain(self, queue: NDArray, train_indices: NDArray) -> int:
        """Return the number of samples in `queue` before the first uncertain one."""
        pool, n_workers, start = self.pool, self.workers.n_workers, 0
        while start < len(queue) and not self.budget.is_expired():
            # The longer the run of certain samples, the further ahead the workers test.
            lookahead = min(n_workers + start, MAX_LOOKAHEAD_PER_WORKER * n_workers)
            stop = start + (1 if n_workers == 1 else lookahead)
            tasks = [
                (
                    self.learner,
                    pool.get_training_set(np.append(train_indices, index)),
                    np.delete(pool.classes, pool.codes[index]),
                )
                for index in queue[start:stop]
            ]
            if any(is_uncertain := self.workers.map(_can_fit_wrong_label, tasks)):
                return start + is_uncertain.index(True)
            start = stop
        return min(start, len(queue))


def _can_fit_wrong_label(learner: Learner, data: TrainingSet, wrong_labels: NDArray) -> bool:
    """Return True if the learner fits all of `data` with a wrong label on the last sample."""
    for label in wrong_labels:
        y = data.y.copy()
        y[-1] = label
        model = learner.fit(data._replace(X=deepcopy(data.X), y=y), final=True)
        if np.array_equal(np.ravel(model.predict(deepcopy(data.X))), y):
            return True
    return False
