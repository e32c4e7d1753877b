"""The solver for one `Dual` problem: nested working sets in float32, then a check in float64."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from skteach._svm.kernels import Kernel
from skteach._svm.points import Points
from skteach._svm.solver.block import Block, BlockSolver
from skteach._svm.solver.dual import Dual, RegressionDual, make_feasible
from skteach._svm.solver.gradient import subtract_kernel_product
from skteach._svm.solver.gram import BlockGram
from skteach._svm.solver.resources import Resources
from skteach._utils.progress import report_step

# A block is the innermost working set, whose kernel matrix is in memory. It has BLOCK_SIZE samples
# or, if more, this multiple of the free ones. Its maximum is what `run_smo` can index.
BLOCK_SIZE = 1500
BLOCK_GROWTH = 1.5
MAX_BLOCK_SIZE = 16_000
# An outer working set has this fraction of the samples, if that is more than a block.
WORKING_SET_FRACTION = 0.2
# A working set is solved to this fraction of its parent's KKT violation.
TOL_FRACTION = 0.1
# Once all violators are a small enough fraction of the samples, they become the working set, as in
# libsvm's shrinking. That pays sooner within a block, where SMO steps are the only large cost.
MAX_SHRUNK_FRACTION = 0.4
MAX_SHRUNK_FRACTION_OF_BLOCK = 0.8
SHRUNK_TOL_FRACTION = 0.02
# With a larger rounding error in the gradient, the margin (at +-1) cannot be located.
MAX_GRADIENT_ERROR = 0.1
# A sample is checked in float64 if its slack is below this multiple of the largest error found.
ERROR_SAFETY_FACTOR = 10


class DualSolution(NamedTuple):
    coef: NDArray
    intercept: float
    decision_values: NDArray
    n_steps: int
    converged: bool


def solve_dual(
    kernel: Kernel,
    points: Points,
    X: Any,
    targets: NDArray,
    bounds: tuple[NDArray, NDArray],
    initial_coef: NDArray,
    resources: Resources,
    *,
    tol: float,
    max_steps: float = np.inf,
    certify: bool = True,
    epsilon: float | None = None,
) -> DualSolution:
    """Solve the problem that `skteach._svm.solver.dual` states. `epsilon` is given for an SVR.

    `points` are prepared from `X`, usually in float32. `bounds` is ``(lower, upper)``, and
    `initial_coef` need not be feasible. With `certify`, the KKT violation is at most `tol` in
    float64 too: each sample is recomputed unless its slack exceeds a bound on its rounding error.
    """
    dual = Dual(points, *bounds, make_feasible(initial_coef, *bounds), targets.astype(np.float64))
    if epsilon is not None:
        dual = RegressionDual(**vars(dual), epsilon=np.full(len(targets), epsilon))
    support = np.flatnonzero(dual.coef)
    total_change = np.abs(dual.coef)  # Every change of a coefficient adds error to the gradient.
    operands = dual.coef[support], points[support], points
    subtract_kernel_product(dual.gradient, kernel, *operands, resources)
    solver = _WorkingSetSolver(kernel, max_steps, resources.memory_bytes // 2)
    kernel_error = kernel.bound_error(points)
    total_change += solver.solve(dual, 0.9 * tol, resources)

    # float64 is also needed if float32 was too imprecise to reach `tol`.
    certify |= not max(dual.compute_violation(), _estimate_error(kernel_error, dual.coef)) <= tol
    is_exact = np.full(len(targets), points.dtype == np.float64)
    measured_error = 0.0
    while certify and not resources.is_expired:
        up, down = dual.split_gradient()
        # Rounding errors of different samples are nearly independent, so they add in squares.
        error_bound = kernel_error * norm(total_change) + norm(kernel_error * total_change)
        error_bound += ERROR_SAFETY_FACTOR * measured_error
        # The maximal violating pair has no slack, so it is exact when this loop ends.
        slack = np.minimum(down.min() - up, down - up.max())
        if is_exact[slack <= error_bound + tol].all():
            break
        is_exact |= slack <= 1.2 * error_bound + 10 * tol
        indices, support = np.flatnonzero(is_exact), np.flatnonzero(dual.coef)
        exact = dual[indices]
        exact.points = kernel.prepare_points(X, np.float64, points.indices[indices])
        exact.gradient = targets[indices].astype(np.float64)
        vectors = kernel.prepare_points(X, np.float64, points.indices[support])
        operands = dual.coef[support], vectors, exact.points
        subtract_kernel_product(exact.gradient, kernel, *operands, resources)
        measured_error = max(measured_error, np.abs(exact.gradient - dual.gradient[indices]).max())
        solver.solve(exact, tol, resources)
        total_change[indices] += np.abs(exact.coef - dual.coef[indices])
        _merge_subproblem(dual, indices, exact, kernel, resources)

    converged = solver.block_solver.has_steps_left and not resources.is_expired
    dual.round_to_bounds()
    intercept = dual.compute_intercept()
    error = _estimate_error(kernel.bound_error(points, np.float64), dual.coef)
    is_stalled = converged and not dual.compute_violation() <= max(tol, 2 * error)
    if is_stalled or not (np.isfinite(intercept) and error < MAX_GRADIENT_ERROR):
        raise ValueError(
            f"The SVM cannot be solved in float64: the values of kernel={kernel.name!r} are too "
            "large. Scale the features, for instance with StandardScaler."
        )
    values = targets - dual.gradient + intercept
    return DualSolution(dual.coef, intercept, values, solver.block_solver.n_steps, converged)


def _estimate_error(kernel_error: NDArray, coef: NDArray) -> float:
    """Return the typical rounding error of the gradient, which is far below the worst case."""
    return float((kernel_error * np.abs(coef)).max()) / 10


class _WorkingSetSolver:
    """Solves a problem by working sets, recursively, until a set is small enough to be a block.

    Most coefficients soon stay at a bound. A working set excludes them, so that their gradient is
    updated once for the net change of many steps.
    """

    def __init__(self, kernel: Kernel, max_steps: float, gram_bytes: int) -> None:
        self.kernel, self.gram = kernel, BlockGram(kernel)
        self.block_solver = BlockSolver(max_steps)
        self._gram_bytes, self._rng = gram_bytes, np.random.default_rng(0)

    def solve(self, dual: Dual, tol: float, resources: Resources) -> NDArray:
        """Reduce the KKT violation to `tol`. Return each coefficient's total absolute change.

        Stops early at the step limit, if `resources` expire, or if rounding error dominates.
        """
        kernel_error, total_change = self.kernel.bound_error(dual.points), np.zeros(len(dual.coef))
        while self.block_solver.has_steps_left and not resources.is_expired:
            up, down = dual.split_gradient()
            violation, error = up.max() - down.min(), _estimate_error(kernel_error, dual.coef)
            if not (violation > max(tol, error) and error < MAX_GRADIENT_ERROR):
                break
            report_step(solver_steps=self.block_solver.n_steps)
            indices, is_block, tol_fraction = self._select_working_set(dual, up, down)
            # The factor keeps rounding from leaving `dual` just above `tol`.
            inner_tol = max(0.9 * tol, tol_fraction * violation)
            if is_block:
                indices = self.gram.update(dual.points, indices, resources)
            subproblem = dual[indices]
            solve = self._solve_block if is_block else self.solve
            inner_change = solve(subproblem, inner_tol, resources)
            if not inner_change.any():
                break
            _merge_subproblem(dual, indices, subproblem, self.kernel, resources)
            total_change[indices] += inner_change
        return total_change

    def _select_working_set(
        self, dual: Dual, up: NDArray, down: NDArray
    ) -> tuple[NDArray, bool, float]:
        """Return the indices, whether they are a block, and their tol relative to the violation."""
        n_samples, free = len(up), np.flatnonzero(dual.is_free)
        violators = np.flatnonzero((up >= down.min()) | (down <= up.max()))
        block_size = self._choose_block_size(n_samples, len(free), dual.points.dtype.itemsize)
        fits_block = block_size == n_samples
        max_fraction = MAX_SHRUNK_FRACTION_OF_BLOCK if fits_block else MAX_SHRUNK_FRACTION
        if len(violators) <= max_fraction * n_samples:
            return violators, False, SHRUNK_TOL_FRACTION
        if fits_block:
            return np.arange(n_samples), True, 0
        size = max(block_size, int(WORKING_SET_FRACTION * n_samples))
        intercept = np.median(up[free]) if len(free) else (up.max() + down.min()) / 2
        violation = np.maximum(up - intercept, intercept - down)
        # The largest violators are similar, and correcting a few corrects the rest: randomise.
        is_positive = violation > 0
        violation[is_positive] *= self._rng.random(np.count_nonzero(is_positive)) ** 10
        if len(free) > (max_free := 3 * size // 4):
            # Similar samples undo each other's steps unless they are solved together.
            worst = dual.points[violation.argmax(keepdims=True)]
            similarity = self.kernel(worst, dual.points[free])[0]
            free = free[np.argpartition(-similarity, max_free)[:max_free]]
        violation[free] = violation[[up.argmax(), down.argmin()]] = np.inf
        return np.sort(np.argpartition(-violation, size)[:size]), size == block_size, TOL_FRACTION

    def _choose_block_size(self, n_samples: int, n_free: int, itemsize: int) -> int:
        """Return the size of the next block. A problem that is little larger is taken whole."""
        max_size = math.isqrt(self._gram_bytes // itemsize)
        max_size = min(max(max_size, BLOCK_SIZE // 4), MAX_BLOCK_SIZE)
        size, current = max(BLOCK_SIZE, BLOCK_GROWTH * n_free), len(self.gram.matrix)
        if size <= current <= 2 * size:  # A change of size discards the kernel matrix.
            size = current
        elif size > BLOCK_SIZE:
            size *= BLOCK_GROWTH
        is_whole = n_samples <= min(BLOCK_GROWTH * size, max_size)
        return n_samples if is_whole else int(min(size, max_size))

    def _solve_block(self, dual: Dual, tol: float, _: Resources) -> NDArray:
        """Run one pass on `dual`, whose kernel matrix is in `gram`. Return the absolute changes."""
        from skteach._svm.compiled.products import subtract_rows

        old_coef, smooth = dual.coef.copy(), dual.to_smooth_problem()
        block = Block(self.gram.matrix, smooth.coef, smooth.lower, smooth.upper)
        self.block_solver.solve(block, smooth.gradient - smooth.compute_intercept(), tol)
        change = dual.coef - old_coef
        subtract_rows(dual.gradient, block.gram, np.flatnonzero(change), change[change != 0])
        return np.abs(change)


def _merge_subproblem(
    dual: Dual, indices: NDArray, subproblem: Dual, kernel: Kernel, resources: Resources
) -> None:
    """Copy the solution of ``dual[indices]`` into `dual`, unless `resources` expire first."""
    change = subproblem.coef - dual.coef[indices]
    others = np.delete(np.arange(len(dual.coef)), indices)
    gradient, changed = dual.gradient[others], np.flatnonzero(change)
    if len(others) and len(changed):
        operands = change[changed], dual.points[indices[changed]], dual.points[others]
        subtract_kernel_product(gradient, kernel, *operands, resources)
        if resources.is_expired:  # `gradient` may be incomplete.
            return
    dual.gradient[others] = gradient
    dual.coef[indices], dual.gradient[indices] = subproblem.coef, subproblem.gradient
