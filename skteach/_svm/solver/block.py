"""The solver for a block: a subproblem small enough to have its whole kernel matrix in memory.

SMO steps are cheap and nearly always sufficient. With unscaled features or a very large C, the
problem is ill-conditioned, and a step on two coefficients makes almost no progress. An active-set
Newton step moves many coefficients at once, and does not depend on the conditioning.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

# The number of SMO steps in one pass. The time of a pass is the unit of cost for Newton steps.
STEPS_PER_PASS = 20_480
# One run of Newton steps may cost between one pass and this many.
MAX_NEWTON_COST = 10


class Block(NamedTuple):
    """A kernel matrix, the dual coefficients to update in place, and their box constraints."""

    gram: NDArray
    coef: NDArray
    lower: NDArray
    upper: NDArray


class BlockSolver:
    """Solves the blocks of one problem by SMO, and by Newton steps while those are faster."""

    def __init__(self, max_steps: float) -> None:
        self.n_steps, self.max_steps = 0, max_steps
        # Exponential backoff: the wait for the next Newton run doubles whenever SMO was faster.
        self._n_passes = self._next_newton_pass = 0

    @property
    def has_steps_left(self) -> bool:
        return self.n_steps < self.max_steps

    def solve(self, block: Block, gradient: NDArray, tol: float) -> None:
        """Reduce the block's KKT violation toward `tol`, by one pass. `gradient` is overwritten."""
        from skteach._svm.compiled.products import subtract_rows
        from skteach._svm.compiled.smo import run_smo

        gram, buffer = block.gram, np.empty((4, len(gradient)), block.gram.dtype)
        buffer[0], source = gram.diagonal(), (np.ones(len(gram), bool), *[np.empty((0, 0))] * 3)
        old_coef = block.coef.copy()
        max_steps = int(min(STEPS_PER_PASS, self.max_steps - self.n_steps))
        n_steps = run_smo(*block, gradient.astype(gram.dtype), tol, max_steps, buffer, source)
        self.n_steps += n_steps
        if n_steps < STEPS_PER_PASS:
            return
        self._n_passes += 1
        if self._n_passes < self._next_newton_pass:
            return
        change, old_gradient = block.coef - old_coef, gradient.copy()
        subtract_rows(gradient, gram, np.flatnonzero(change), change[change != 0])
        smo_gain = change @ (old_gradient + gradient) / 2
        n_steps, is_faster = _run_newton_steps(block, gradient, tol, smo_gain)
        self.n_steps += n_steps
        if is_faster:
            self._n_passes = 0
        self._next_newton_pass = 2 * self._n_passes + 1


def _run_newton_steps(
    block: Block, gradient: NDArray, tol: float, smo_gain: float
) -> tuple[int, bool]:
    """Update `block` and `gradient` in place. Return the step count, and whether they beat SMO.

    The sample with the largest KKT violation joins the active set, and Newton steps optimise that
    set. A sample that reaches a bound leaves it, so the set's size stays near the kernel's rank.
    `smo_gain` is the increase of the dual objective in the last SMO pass.
    """
    gram, coef, lower, upper = block
    ridge = 16 * float(np.finfo(gram.dtype).eps * gram.diagonal().max())
    at_upper, at_lower = np.where(coef < upper, 0, np.inf), np.where(coef > lower, 0, np.inf)
    active_set: list[int] = []
    n_steps, cost, gain, is_set_optimal = 0, 0.0, 0.0, True
    while cost < 1 or (cost < MAX_NEWTON_COST and gain > smo_gain * cost):
        if is_set_optimal or len(active_set) < 2:
            up, down = gradient - at_upper, gradient + at_lower
            i, j = int(up.argmax()), int(down.argmin())
            if up[i] - down[j] <= tol:
                break
            active_set = active_set or [j]
            violator = i if up[i] + down[j] >= 2 * gradient[active_set[0]] else j
            if violator not in active_set:
                active_set.append(violator)
        active, size = np.array(active_set), len(active_set)
        kernel_rows, old_gradient = gram[active].astype(np.float64, copy=False), gradient[active]
        # The cost is modelled and not timed, so that the solution does not depend on CPU speed.
        n_steps, cost = n_steps + 1, cost + (60 + size + size**3 / 30_000) / STEPS_PER_PASS
        if (step := _compute_newton_step(kernel_rows[:, active], old_gradient, ridge)) is None:
            break
        bounds = np.where(step > 0, upper[active], lower[active])
        # The multiple of `step` at which each coefficient reaches its bound.
        ratios = np.divide(bounds - coef[active], step, out=np.full(size, np.inf), where=step != 0)
        blocking = int(ratios.argmin())
        step *= min(ratios[blocking], 1)
        coef[active] = (coef[active] + step).clip(lower[active], upper[active])
        if not (is_set_optimal := ratios[blocking] > 1):
            coef[active_set.pop(blocking)] = bounds[blocking]
        gradient -= step @ kernel_rows
        gain += step @ (old_gradient + gradient[active]) / 2
        at_upper[active] = np.where(coef[active] < upper[active], 0, np.inf)
        at_lower[active] = np.where(coef[active] > lower[active], 0, np.inf)
    return n_steps, gain > smo_gain * cost


def _compute_newton_step(gram: NDArray, gradient: NDArray, ridge: float) -> NDArray | None:
    """Return the zero-sum step that equalises `gradient`, or None if the Hessian is indefinite.

    The zero sum eliminates the first coefficient. `ridge` keeps the step finite if the Hessian is
    singular.
    """
    if len(gram) < 2:
        return None
    hessian = gram[1:] - gram[0]
    hessian = hessian[:, 1:] - hessian[:, :1]
    hessian.flat[:: len(hessian) + 1] += ridge
    _, step, error_code = dposv(hessian, gradient[1:] - gradient[0])
    return None if error_code else np.append(-step.sum(), step)
