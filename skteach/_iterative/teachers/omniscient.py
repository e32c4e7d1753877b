"""The omniscient teacher, which knows the student's coefficients."""

from skteach._iterative.linear.arrays import Floats
from skteach._iterative.linear.student import OutputTracker
from skteach._iterative.teachers.base import Candidates, Teacher


class OmniscientTeacher(Teacher):
    """Computes the exact usefulness, ``output_gradient * (student_output - target_output)``."""

    def set_candidates(self, candidates: Candidates, tracker: OutputTracker) -> None:
        super().set_candidates(candidates, tracker)
        # The L2 penalty shrinks the student before the gradient step is added.
        self._decayed_outputs = tracker.decayed_outputs

    def _compute_scores(self, block: slice, outputs: Floats, output_gradients: Floats) -> Floats:
        # Both terms have the factor output_gradients, so one buffer is enough.
        scores = output_gradients * self._difficulty_factors[block]  # Difficulty.
        scores -= self._decayed_outputs[:, block]  # Usefulness, with the next line.
        scores += self.candidates.target_outputs[:, block]
        scores *= output_gradients
        return scores[0] if len(scores) == 1 else scores.sum(axis=0)
