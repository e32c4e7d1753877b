"""The teacher interface, and the score that every teacher minimizes.

An SGD step on a sample with gradient ``g`` changes the squared distance between the student ``w``
and the target ``w*`` by (Liu et al., 2017, equation 3)::

    eta**2 * |g|**2 - 2 * eta * <w - w*, g>

``|g|**2`` is the sample's **difficulty** (the paper's T1), and ``<w - w*, g>`` is its
**usefulness** (T2). The *score* is that change divided by ``2 * eta``::

    score = eta / 2 * difficulty - usefulness

A step with a negative score moves the student closer to the target. Because ``g`` is the sample
times its output gradient, both terms follow from outputs and norms. The teachers differ in how
they compute the usefulness: see the modules ``omniscient``, ``surrogate`` and ``imitation``.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from skteach._iterative.linear.arrays import Floats, Indices, dot_outputs
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.problem import Problem
from skteach._iterative.linear.student import OutputTracker


class Candidates(NamedTuple):
    """The samples among which a teacher selects: the whole pool, or a subset of it."""

    pool_indices: Indices
    problem: Problem
    target_outputs: Floats
    # The features in which difficulty is measured. None means the student's features.
    teacher_features: Features | None = None

    def select_samples(self, indices: Indices) -> Candidates:
        return Candidates(
            self.pool_indices[indices],
            self.problem.select_samples(indices),
            self.target_outputs.take(indices, 1),
            self.teacher_features and self.teacher_features.select_samples(indices),
        )


class Teacher(ABC):
    """Scores candidates from `pool`. `example_rate` is eta divided by the batch size."""

    # The imitation teacher's model of the student, if it must be kept for the next chunk.
    student_copy: Floats | None = None

    def __init__(self, pool: Candidates, example_rate: float) -> None:
        self.pool = pool
        self.example_rate = example_rate

    def set_candidates(self, candidates: Candidates, tracker: OutputTracker) -> None:
        """Prepare to score `candidates`. `tracker` holds the student's outputs on them."""
        self.candidates = candidates
        self.features = candidates.teacher_features or candidates.problem.features
        self._get_student_outputs = tracker.get_outputs
        self._difficulty_factors = 0.5 * self.example_rate * self.features.squared_norms

    def score_candidates(self, block: slice) -> tuple[Floats, Floats]:
        """Return the student's output gradients on a `block` of candidates, and their scores."""
        outputs = self._get_student_outputs(block)
        output_gradients = self.candidates.problem.compute_output_gradients(outputs, block)
        return output_gradients, self._compute_scores(block, outputs, output_gradients)

    def observe_step(self, indices: list[int]) -> None:  # noqa: B027
        """Update the teacher after the student's step on the candidates at `indices`."""

    @abstractmethod
    def _compute_scores(self, block: slice, outputs: Floats, output_gradients: Floats) -> Floats:
        """Return ``eta / 2 * difficulty - usefulness``, given the student's outputs."""

    def _compute_difficulty_term(self, block: slice, output_gradients: Floats) -> Floats:
        """Return ``eta / 2 * difficulty``."""
        return dot_outputs(output_gradients, output_gradients) * self._difficulty_factors[block]
