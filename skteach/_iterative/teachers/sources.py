"""The example source interface, and the sources for ``teaching="random"`` and ``"pool"``."""

from abc import ABC, abstractmethod
from array import array
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from skteach._iterative.linear.arrays import (
    ALL_SAMPLES,
    Floats,
    Indices,
    Matrix,
    dot_outputs,
    make_indexer,
)
from skteach._iterative.linear.problem import Problem
from skteach._iterative.linear.student import OutputTracker, Student
from skteach._iterative.teachers.base import Candidates, Teacher
from skteach._iterative.teachers.sampler import CandidateSampler
from skteach._utils.threads import ThreadPool, count_threads, open_thread_pool
from skteach._utils.workers import WorkerPool

# Candidates are scored in blocks of this number of outputs, so that temporaries fit the CPU cache.
OUTPUTS_PER_BLOCK = 60_000
# With fewer outputs than this to score at each step, a thread adds more overhead than it saves.
MIN_OUTPUTS_PER_THREAD = 200_000


@dataclass
class ExampleSource(ABC):
    """Selects each batch of examples, and applies the student's step on it."""

    problem: Problem
    student: Student
    batch_size: int
    sampler: CandidateSampler

    def __post_init__(self) -> None:
        self._taught_indices = array("q")

    @abstractmethod
    def teach_batch(self, require_progress: bool) -> bool:
        """Teach one batch and return True.

        If `require_progress`, and the batch is not expected to reduce the distance to the target,
        return False without a step.
        """

    def get_sequence(self, n_steps: int) -> tuple[Indices | None, Matrix | None, Floats | None]:
        """Return the pool indices, synthetic examples and synthetic labels of the first steps."""
        indices = self._taught_indices[: n_steps * self.batch_size]
        return np.array(indices, dtype=np.intp), None, None


class RandomSource(ExampleSource):
    """Draws samples uniformly at random, which is plain SGD."""

    def teach_batch(self, require_progress: bool) -> bool:
        problem, student, rng = self.problem, self.student, self.sampler.rng
        if self.batch_size == 1:
            indices = [int(rng.integers(problem.n_samples))]
        else:
            indices = rng.choice(problem.n_samples, self.batch_size, replace=False).tolist()
        self._taught_indices.extend(indices)
        indexer = make_indexer(indices)
        outputs = student.compute_outputs(problem.features.X[indexer])
        output_gradients = problem.compute_output_gradients(outputs, indexer)
        student.take_step(problem.features.X, indices, output_gradients)
        return True


@dataclass
class PoolSource(ExampleSource):
    """Selects the samples to which `teacher` gives the lowest scores."""

    teacher: Teacher
    threads: ThreadPool
    _n_steps_until_resampling: int = 0

    def teach_batch(self, require_progress: bool) -> bool:
        is_resampled = not self._n_steps_until_resampling
        if is_resampled:
            self._resample_candidates()
        candidates = self.teacher.candidates
        output_gradients, scores = self._score_candidates()
        indices, batch_score = self._select_batch(output_gradients, scores)
        if require_progress and batch_score >= 0:
            # An old shortlist may be exhausted while the pool is not, so retry once with a new one.
            self._n_steps_until_resampling = 0
            can_retry = not is_resampled and candidates is not self.teacher.pool
            return can_retry and self.teach_batch(require_progress)
        self._taught_indices.extend([candidates.pool_indices[index] for index in indices])
        batch_gradients = output_gradients[:, make_indexer(indices)]
        multipliers = self.student.take_step(
            candidates.problem.features.X, indices, batch_gradients
        )
        self.teacher.observe_step(indices)
        self._n_steps_until_resampling -= 1
        if self._n_steps_until_resampling:
            self._tracker.record_step(indices, multipliers)
        return True

    def _resample_candidates(self) -> None:
        sampler, pool = self.sampler, self.teacher.pool
        self._n_steps_until_resampling = sampler.n_steps
        indexer = sampler.draw_indices()
        drawn = pool if isinstance(indexer, slice) else pool.select_samples(indexer)
        self._set_candidates(drawn)
        if (n_kept := sampler.n_kept) < sampler.n_drawn:
            _, scores = self.teacher.score_candidates(ALL_SAMPLES)
            # The best samples have similar gradients, so half of the shortlist is random.
            scores[sampler.rng.choice(sampler.n_drawn, n_kept // 2, replace=False)] = -np.inf
            self._set_candidates(drawn.select_samples(scores.argpartition(n_kept)[:n_kept]))

    def _set_candidates(self, candidates: Candidates) -> None:
        self._tracker = OutputTracker(self.student, candidates.problem.features)
        self.teacher.set_candidates(candidates, self._tracker)

    def _score_candidates(self) -> tuple[Floats, Floats]:
        """Return `Teacher.score_candidates` for all candidates, computed in parallel blocks."""
        n_outputs, n_candidates = self.teacher.candidates.problem.labels.shape
        block_size = max(1, OUTPUTS_PER_BLOCK // n_outputs)
        if n_candidates <= block_size:
            return self.teacher.score_candidates(ALL_SAMPLES)
        output_gradients, scores = np.empty((n_outputs, n_candidates)), np.empty(n_candidates)

        def score_block(start: int) -> None:
            block = slice(start, start + block_size)
            with np.errstate(over="ignore", invalid="ignore"):  # Threads do not inherit errstate.
                output_gradients[:, block], scores[block] = self.teacher.score_candidates(block)

        self.threads.map(score_block, range(0, n_candidates, block_size))
        return output_gradients, scores

    def _select_batch(self, output_gradients: Floats, scores: Floats) -> tuple[list[int], float]:
        """Select a batch greedily, and return its candidate indices and its total score.

        Aligned gradients overshoot when they are summed, so each selected gradient adds its cross
        term, ``eta * <g_selected, g>``, to the scores of the other candidates.
        """
        teacher, indices, batch_score = self.teacher, [], 0.0
        while True:
            best = int(scores.argmin())
            indices.append(best)
            batch_score += scores[best]
            teacher.candidates.problem.features.prefetch_gram_rows(best, scores)
            if len(indices) == self.batch_size:
                return indices, batch_score
            scaled_gradient = teacher.example_rate * output_gradients[:, best : best + 1]
            cross_terms = dot_outputs(scaled_gradient, output_gradients)
            cross_terms *= teacher.features.get_gram_row(best)
            scores += cross_terms
            scores[best] = np.inf


def open_scoring_threads(n_jobs: int | None, n_values: int) -> AbstractContextManager[ThreadPool]:
    """Return a context with up to `n_jobs` threads, for scoring `n_values` at each step."""
    n_threads = n_values // MIN_OUTPUTS_PER_THREAD
    if n_threads > 1:
        n_threads = min(n_threads, count_threads(WorkerPool(n_jobs or 1)))
    return open_thread_pool(n_threads) if n_threads > 1 else nullcontext(ThreadPool())
