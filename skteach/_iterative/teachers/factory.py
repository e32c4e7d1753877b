"""Construction of a teacher from its name."""

from collections.abc import Callable

import numpy as np

from skteach._iterative.linear.arrays import Floats, Matrix, compute_outputs
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.problem import Problem
from skteach._iterative.teachers.base import Candidates, Teacher
from skteach._iterative.teachers.imitation import ImitationTeacher
from skteach._iterative.teachers.least_squares import LeastSquaresSolver
from skteach._iterative.teachers.omniscient import OmniscientTeacher
from skteach._iterative.teachers.surrogate import SurrogateTeacher


def create_teacher(
    name: str,
    problem: Problem,
    teacher_features: Features | None,
    target_outputs: Floats,
    query_student: Callable[[Matrix], Floats],
    example_rate: float,
    eta_v: float | str,
    student_copy: Floats | None,
    rng: np.random.Generator,
) -> Teacher:
    """Return the teacher for an estimator's ``_teacher_name``."""
    solver = None
    if teacher_features is not None:
        # The teacher knows only the closest model to the target in its features (the paper's v*).
        solver = LeastSquaresSolver(teacher_features.X, rng)
        teacher_target = solver.fit_model(target_outputs[:, solver.probe_indices])
        target_outputs = compute_outputs(teacher_features.X, teacher_target)
    pool = Candidates(np.arange(problem.n_samples), problem, target_outputs)
    match name:
        case "omniscient":
            return OmniscientTeacher(pool, example_rate)
        case "surrogate":
            return SurrogateTeacher(pool, example_rate)
        case "imitation":
            return ImitationTeacher(
                pool, example_rate, query_student, teacher_features, solver, eta_v, student_copy
            )
    raise ValueError(f"Unknown teacher name {name!r}.")
