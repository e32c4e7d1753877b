"""The loop over the SGD steps, which is the same for every teacher."""

import math

import numpy as np
from tqdm.auto import tqdm

from skteach._iterative.linear.arrays import Floats, compute_norm
from skteach._iterative.linear.student import Student
from skteach._iterative.stopping import PoolEvaluator, StoppingRule
from skteach._iterative.teachers.sources import ExampleSource

# The objective costs a pass over the pool, so it is computed at step numbers with this ratio.
OBJECTIVE_STEP_RATIO = 1.2
# The student has diverged if its distance to the target has grown by this factor.
DIVERGENCE_FACTOR = 1e8


def run_steps(
    student: Student,
    source: ExampleSource,
    evaluator: PoolEvaluator,
    stopping_rule: StoppingRule | None,
    n_previous_steps: int,
    max_iter: int,
    require_progress: bool,
    verbose: int,
) -> tuple[Floats, Floats, Floats, str]:
    """Teach up to `max_iter` batches, and discard the steps after the best one.

    Return the model, the distance and the objective (or NaN) after each step, and the stop reason.
    """
    initial_scale = max(student.compute_distance(), compute_norm(student.target))
    max_distance = DIVERGENCE_FACTOR * (initial_scale or math.inf)
    distances: list[float] = []
    objectives: dict[int, float] = {}
    next_objective_step = n_previous_steps * (OBJECTIVE_STEP_RATIO - 1)
    stop_reason = None

    steps = range(1, max_iter + 1)
    progress_bar = tqdm(steps, desc="Teaching", unit="step") if verbose else None
    for step in steps if progress_bar is None else progress_bar:
        if not source.teach_batch(require_progress):
            stop_reason = "stalled"
            break
        distance = student.compute_distance()
        if not distance < max_distance:
            raise ValueError(
                f"The student diverged at step {step} with a learning rate of "
                f"{student.learning_rate:.3g}. Decrease eta0 or use eta0='auto', and scale the "
                "features, for example with StandardScaler."
            )
        distances.append(distance)
        if step >= next_objective_step:
            next_objective_step = step + (n_previous_steps + step) * (OBJECTIVE_STEP_RATIO - 1)
            objectives[step] = evaluator.compute_objective(student.model)
            if progress_bar is not None:
                progress_bar.set_postfix(distance=distance, refresh=False)
        if stopping_rule and (stop_reason := stopping_rule.check_step(step, distance)):
            break

    n_steps, model = len(distances), student.model
    if stopping_rule and distances:
        n_steps, model = stopping_rule.get_best_step(n_steps, distances[-1])
    if n_steps:
        objectives[n_steps] = evaluator.compute_objective(model)
    objective_history = np.array([objectives.get(step, np.nan) for step in range(1, n_steps + 1)])
    return model, np.array(distances[:n_steps]), objective_history, stop_reason or "max_iter"
