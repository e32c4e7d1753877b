"""The imitation teacher, which estimates the student from its outputs.

The estimate is the *copy* (the paper's v): a linear model in the teacher's features. The argument
`query_student` maps a matrix in the student's features to the student's outputs.
"""

from collections.abc import Callable

import numpy as np
from sklearn.utils.extmath import row_norms

from skteach._iterative.linear.arrays import Floats, Indices, Matrix, compute_outputs, dot_outputs
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.student import OutputTracker
from skteach._iterative.teachers.base import Candidates, Teacher
from skteach._iterative.teachers.least_squares import LeastSquaresSolver


class ImitationTeacher(Teacher):
    """Computes the usefulness ``<v - v*, gradient at v>`` of the copy.

    If `eta_v` is a number, the copy starts at `initial_copy` or zero, and is updated as in the
    paper. With "auto", `solver` refits it to the student's outputs after each step. Without
    `teacher_features` that fit would be exact, so the student's outputs are used directly.
    """

    def __init__(
        self,
        pool: Candidates,
        example_rate: float,
        query_student: Callable[[Matrix], Floats],
        teacher_features: Features | None = None,
        solver: LeastSquaresSolver | None = None,
        eta_v: float | str = "auto",
        initial_copy: Floats | None = None,
    ) -> None:
        self._query_student, self._solver, self._eta_v = query_student, solver, eta_v
        self._copy_features = teacher_features or pool.problem.features
        self._copy: Floats | None = None
        X = pool.problem.features.X
        if not isinstance(eta_v, str):
            if initial_copy is None:
                n_features, n_outputs = self._copy_features.X.shape[1], len(pool.target_outputs)
                initial_copy = np.zeros((n_features + 1, n_outputs))
            self._copy = self.student_copy = initial_copy.copy()
        elif solver is not None:
            self._X_probes = X[solver.probe_indices]
            self._copy = solver.fit_model(query_student(self._X_probes))
            teacher_features = _match_scale(self._copy_features, X)
        super().__init__(pool._replace(teacher_features=teacher_features), example_rate)

    def set_candidates(self, candidates: Candidates, tracker: OutputTracker) -> None:
        super().set_candidates(candidates, tracker)
        if self._copy is not None:
            self._candidate_features = self._copy_features.select_samples(candidates.pool_indices)

    def _compute_scores(self, block: slice, outputs: Floats, output_gradients: Floats) -> Floats:
        difficulty_term = self._compute_difficulty_term(block, output_gradients)
        if self._copy is not None:
            outputs = compute_outputs(self._candidate_features.get_rows(block), self._copy)
            output_gradients = self.candidates.problem.compute_output_gradients(outputs, block)
        target_outputs = self.candidates.target_outputs[:, block]
        usefulness = dot_outputs(output_gradients, outputs - target_outputs)
        return difficulty_term - usefulness

    def observe_step(self, indices: list[int]) -> None:
        if self.student_copy is not None and not isinstance(self._eta_v, str):
            pool_indices = self.candidates.pool_indices[indices]
            self._update_copy(self.student_copy, pool_indices, self._eta_v)
        elif self._solver is not None:
            self._copy = self._solver.fit_model(self._query_student(self._X_probes))

    def _update_copy(self, copy: Floats, indices: Indices, eta_v: float) -> None:
        """Take one gradient step, in place, on the copy's squared error on the last batch."""
        X_teacher = self._copy_features.X[indices]
        student_outputs = self._query_student(self.pool.problem.features.X[indices])
        errors = (compute_outputs(X_teacher, copy) - student_outputs).T
        if not np.abs(errors).max() < 1e100:
            raise ValueError(
                f"The teacher's copy of the student diverged with eta_v={eta_v}. "
                "Decrease eta_v, or use eta_v='auto'."
            )
        errors *= eta_v / len(errors)
        copy[:-1] -= X_teacher.T @ errors
        copy[-1] -= self._copy_features.constant_feature * errors.sum(axis=0)


def _match_scale(features: Features, X_student: Matrix) -> Features:
    """Scale `features` to the mean squared norm of `X_student`, which the learning rate suits.

    At another scale, the teacher would overestimate or underestimate every sample's difficulty.
    """
    scale, student_scale = (row_norms(X, squared=True).mean() for X in (features.X, X_student))
    return features.scale_by(np.sqrt(student_scale / scale)) if scale > 0 else features
