"""The surrogate teacher, which observes only the student's outputs."""

from skteach._iterative.linear.arrays import Floats
from skteach._iterative.linear.student import OutputTracker
from skteach._iterative.teachers.base import Candidates, Teacher


class SurrogateTeacher(Teacher):
    """Replaces usefulness with its lower bound for a convex loss, ``loss(w) - loss(w*)``."""

    def set_candidates(self, candidates: Candidates, tracker: OutputTracker) -> None:
        super().set_candidates(candidates, tracker)
        self._target_losses = candidates.problem.compute_losses(candidates.target_outputs)

    def _compute_scores(self, block: slice, outputs: Floats, output_gradients: Floats) -> Floats:
        losses = self.candidates.problem.compute_losses(outputs, block)
        usefulness = losses - self._target_losses[block]
        return self._compute_difficulty_term(block, output_gradients) - usefulness
