"""When teaching stops, and which step's model is returned.

The stopping rule reads the student's coefficients, even with a teacher that observes only outputs.
It does not affect which examples the teacher selects.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skteach._iterative.linear.arrays import Floats, compute_norm, compute_outputs
from skteach._iterative.linear.losses import decode_classes
from skteach._iterative.linear.problem import Problem
from skteach._iterative.linear.student import Student
from skteach._iterative.online.summary import StreamSummary

# On a larger pool, the objective and the disagreement are measured on a subsample of this size.
MAX_MONITORED_SAMPLES = 20_000
# Teaching has stalled if N_ITER_NO_CHANGE steps reduce the distance by a smaller fraction than
# ``min(tol, MIN_RELATIVE_DECREASE)``.
N_ITER_NO_CHANGE = 1000
MIN_RELATIVE_DECREASE = 1e-3
# Copying a large model, or estimating its excess loss, costs more than a step. The interval between
# checkpoints limits the amortized cost to these numbers of coefficients for each step.
COPIED_ENTRIES_PER_STEP = 20_000
EVALUATED_ENTRIES_PER_STEP = 250
MAX_EVALUATION_INTERVAL = 16
# The maximum number of samples on which the excess loss on a chunk is estimated.
MAX_EVALUATION_SAMPLES = 128
# Each step perturbs the predictions, so each of this number of final steps is a checkpoint.
N_FINAL_CHECKPOINTS = 48


def compute_disagreement(problem: Problem, outputs: Floats, target_outputs: Floats) -> float:
    """Return the difference between the predictions of two models.

    In classification it is the weighted fraction of different predictions, which bounds the loss
    of accuracy. In regression it is the mean squared difference divided by the variance of the
    labels, which approximates the loss of R2.
    """
    if problem.is_regression:
        differences = ((outputs - target_outputs)[0] / problem.label_scale) ** 2
    else:
        differences = decode_classes(outputs) != decode_classes(target_outputs)
    return float(np.average(differences, weights=problem.weights))


class PoolEvaluator:
    """Evaluates models on the pool, or on a fixed subsample of a large pool."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        if problem.n_samples > MAX_MONITORED_SAMPLES:
            indices = rng.choice(problem.n_samples, MAX_MONITORED_SAMPLES, replace=False)
            problem = problem.select_samples(np.sort(indices))
        self._problem, self._X = problem, problem.features.X

    def compute_objective(self, model: Floats) -> float:
        losses, coef = self._problem.compute_losses(compute_outputs(self._X, model)), model[:-1]
        return float(losses.sum() / len(losses) + 0.5 * self._problem.alpha * np.vdot(coef, coef))

    def compute_disagreement(self, model: Floats, target: Floats) -> float:
        outputs, target_outputs = compute_outputs(self._X, model), compute_outputs(self._X, target)
        return compute_disagreement(self._problem, outputs, target_outputs)


@dataclass
class StoppingRule:
    """Stops when the student is within `tol` of the target or has stalled, and keeps the best step.

    The best step is not always the last: once no sample is useful, the teacher must still select
    one, and the student moves away from the target.

    Steps are compared by their distance to the target. A student at a small distance can still
    predict differently, through a feature with large values or on classes that a chunk lacks. So
    if `estimate_excess_loss` is given, they are compared by its product with the squared distance.
    A large model is compared only at intervals, except after step `checkpoint_all_after`.
    """

    student: Student
    evaluator: PoolEvaluator
    tol: float
    estimate_excess_loss: Callable[[], float] | None = None
    checkpoint_all_after: float = math.inf

    def __post_init__(self) -> None:
        student = self.student
        # The scale excludes the intercept, or labels with a large mean would stop teaching early.
        scale = compute_norm(student.target[:-1]) or student.compute_distance()
        self._converged_distance = self.tol * scale
        self._improved_distance, self._stall_step = math.inf, N_ITER_NO_CHANGE
        self._interval = 1 + student.target.size // COPIED_ENTRIES_PER_STEP
        if self.estimate_excess_loss is not None:
            evaluation_interval = student.target.size // EVALUATED_ENTRIES_PER_STEP
            self._interval = max(self._interval, min(evaluation_interval, MAX_EVALUATION_INTERVAL))
        self._best_step, self._best_error = 0, math.inf
        self._best_model: Floats | None = None

    def save_checkpoint(self, step: int, distance: float) -> None:
        """Copy the student's model if it is the best so far."""
        error = self._compute_error(distance)
        if self._best_model is None or error < self._best_error:
            self._best_step, self._best_error = step, error
            self._best_model = self.student.model.copy()

    def check_step(self, step: int, distance: float) -> str | None:
        """Record a step, and return the ``stop_reason_``, or None to continue."""
        if step % self._interval == 0 or step > self.checkpoint_all_after:
            self.save_checkpoint(step, distance)
        if distance <= self._converged_distance:
            student = self.student
            if self.evaluator.compute_disagreement(student.model, student.target) <= 10 * self.tol:
                return "tol"
            # With badly scaled features, a small distance can still change the predictions.
            self._converged_distance = distance / 2
        if distance < self._improved_distance:
            self._improved_distance = (1 - min(self.tol, MIN_RELATIVE_DECREASE)) * distance
            self._stall_step = step + N_ITER_NO_CHANGE
        return "stalled" if step >= self._stall_step else None

    def get_best_step(self, last_step: int, last_distance: float) -> tuple[int, Floats]:
        """Return the number and the model of the best step."""
        if self._best_model is not None and self._best_error < self._compute_error(last_distance):
            return self._best_step, self._best_model
        return last_step, self.student.model

    def _compute_error(self, distance: float) -> float:
        if self.estimate_excess_loss is None:
            return distance
        return distance**2 * self.estimate_excess_loss()


def create_chunk_stopping_rule(
    problem: Problem,
    summary: StreamSummary | None,
    student: Student,
    evaluator: PoolEvaluator,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> StoppingRule:
    """Return a rule that ranks steps by squared distance times the estimated excess loss.

    The estimate is a second-order approximation of 2 * (student loss - target loss).
    It is computed on the whole stream from its Hessian. If that is missing or diagonal,
    and the chunk is representative of the stream, a subsample of the chunk is more accurate.
    """
    is_representative = summary is None or summary.is_representative
    if is_representative and max_iter == 1:
        return StoppingRule(student, evaluator, tol)
    if summary is None or (is_representative and summary.hessian.cross_products is None):
        if problem.n_samples > MAX_EVALUATION_SAMPLES:
            indices = rng.choice(problem.n_samples, MAX_EVALUATION_SAMPLES, replace=False)
            problem = problem.select_samples(indices)
        target_outputs = compute_outputs(problem.features.X, student.target)
        target_gradients = problem.compute_output_gradients(target_outputs)

        def estimate_on_chunk() -> float:
            outputs = student.compute_outputs(problem.features.X)
            gradients = problem.compute_output_gradients(outputs)
            return float(np.vdot(gradients - target_gradients, outputs - target_outputs))

        return StoppingRule(
            student, evaluator, tol, estimate_on_chunk, max_iter - N_FINAL_CHECKPOINTS
        )

    def estimate_on_stream() -> float:
        difference = student.model - student.target
        return float(np.vdot(difference, summary.hessian.multiply_step(difference)))

    rule = StoppingRule(student, evaluator, tol, estimate_on_stream)
    # Every step on this chunk may increase the loss on earlier samples, so step 0 can be the best.
    rule.save_checkpoint(0, student.compute_distance())
    return rule
