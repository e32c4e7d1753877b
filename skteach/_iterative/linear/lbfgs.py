"""Preconditioned L-BFGS for the summed losses of a linear model plus a quadratic term.

SciPy's L-BFGS takes longer to set up than ``partial_fit`` takes on a small chunk. It also cannot
exploit that outputs are linear in the step size, so that a line search needs no product with X.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from skteach._iterative.linear.arrays import Floats, compute_outputs
from skteach._iterative.linear.problem import Problem

# The number of earlier steps with which L-BFGS corrects the preconditioner.
HISTORY_SIZE = 10
# A line search ends when the directional derivative is at most this fraction of its initial value.
LINE_SEARCH_TOL = 0.25
MAX_LINE_SEARCH_ITER = 60


def iterate_lbfgs(
    problem: Problem,
    model: Floats,
    outputs: Floats,
    precondition: Callable[[Floats], Floats],
    multiply_quadratic: Callable[[Floats], Floats],
    quadratic_gradient: Floats,
) -> Iterator[tuple[Floats, Floats, float]]:
    """Yield the model, its outputs and the estimated decrease of the objective at each iteration.

    The search starts at `model`, which has these `outputs`. The quadratic term is defined by its
    gradient there, and by `multiply_quadratic`, its Hessian-vector product.
    """
    X = problem.features.X
    output_gradients = problem.compute_output_gradients(outputs)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=HISTORY_SIZE)
    scale, previous = 1.0, None
    while True:
        gradient = quadratic_gradient.copy()
        is_dense = isinstance(X, np.ndarray)
        gradient[:-1] += (np.dot(output_gradients, X) if is_dense else output_gradients @ X).T
        gradient[-1] += output_gradients.sum(axis=1)
        if previous is not None:
            step, previous_gradient = previous
            gradient_change = gradient - previous_gradient
            if (curvature := float(np.vdot(step, gradient_change))) > 0:
                history.append((step, gradient_change, curvature))
                scale = curvature / float(np.vdot(gradient_change, precondition(gradient_change)))
        direction = _compute_direction(gradient, history, precondition, scale)
        if problem.loss.is_shift_invariant:
            # SGD never changes the mean over the outputs, so it could not reach a target that does.
            direction -= direction.sum(axis=1, keepdims=True) / direction.shape[1]
        derivative = float(np.vdot(gradient, direction))
        if not derivative < 0:
            return
        quadratic_change = multiply_quadratic(direction)
        step_size, outputs, output_gradients = _search_line(
            problem,
            outputs,
            compute_outputs(X, direction),
            derivative,
            float(np.vdot(quadratic_gradient, direction)),
            float(np.vdot(quadratic_change, direction)),
        )
        step = step_size * direction
        model, previous = model + step, (step, gradient)
        yield model, outputs, -0.5 * step_size * derivative
        quadratic_gradient = quadratic_gradient + step_size * quadratic_change


def _compute_direction(
    gradient: Floats,
    history: deque[tuple[Floats, Floats, float]],
    precondition: Callable[[Floats], Floats],
    scale: float,
) -> Floats:
    """Return the search direction, by the two-loop recursion."""
    direction, weights = -gradient, []
    for step, gradient_change, curvature in reversed(history):
        weights.append(np.vdot(step, direction) / curvature)
        direction -= weights[-1] * gradient_change
    direction = precondition(direction)
    if history:
        direction *= scale
    for step, gradient_change, curvature in history:
        direction += (weights.pop() - np.vdot(gradient_change, direction) / curvature) * step
    return direction


def _search_line(
    problem: Problem,
    initial_outputs: Floats,
    output_changes: Floats,
    initial_derivative: float,
    quadratic_derivative: float,
    quadratic_curvature: float,
) -> tuple[float, Floats, Floats]:
    """Return a step size near the minimum along a line, and the outputs and their gradients there.

    The derivatives and the curvature are with respect to the step size, at a step size of zero.
    """
    low, low_derivative, high, high_derivative = 0.0, initial_derivative, np.inf, np.inf
    next_step_size = 1.0
    for _ in range(MAX_LINE_SEARCH_ITER):
        step_size = next_step_size
        outputs = initial_outputs + step_size * output_changes
        output_gradients = problem.compute_output_gradients(outputs)
        loss_derivative = float(np.vdot(output_gradients, output_changes))
        derivative = loss_derivative + quadratic_derivative + step_size * quadratic_curvature
        if abs(derivative) <= -LINE_SEARCH_TOL * initial_derivative:
            break
        if derivative < 0:
            low, low_derivative = step_size, derivative
        else:
            high, high_derivative = step_size, derivative
        if high == np.inf:
            next_step_size = 3 * step_size
        else:
            # The secant step is clipped, or it would converge slowly on a piecewise linear loss.
            fraction = low_derivative / (low_derivative - high_derivative)
            next_step_size = low + (high - low) * min(max(fraction, 0.1), 0.9)
    return step_size, outputs, output_gradients
