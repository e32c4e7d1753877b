"""The solver for all pairs of small classes, whose kernel matrices fit in memory.

There can be thousands of pairs, so they are solved in a compiled loop. Its kernel values and final
gradients are in float64, and need no further check. The kernel matrix within a class is computed
once, and serves all of its pairs.
"""

import numpy as np
from numpy.typing import NDArray

from skteach._svm.kernels import TILE_SIZE, Kernel
from skteach._svm.points import Points
from skteach._svm.solver.dual import RELATIVE_ROUNDING
from skteach._svm.solver.resources import Resources


class SmallClassSolver:
    """`points` are sorted by class, and the classes have `sizes` samples.

    Entry [c, i] of `alphas` and of `outputs` is for sample i in the pair of its class and class c.
    `alphas` has the initial coefficients, and is updated in place. An output is the sample's margin
    without the intercept.
    """

    def __init__(
        self, kernel: Kernel, points: Points, sizes: NDArray, C: NDArray, alphas: NDArray
    ) -> None:
        self.kernel, self.points, self.sizes, self.C, self.alphas = kernel, points, sizes, C, alphas
        self.bounds = np.append(0, sizes.cumsum())
        self.outputs = np.full(alphas.shape, np.nan)  # It stays NaN for a pair that is not reached.
        self.n_steps = np.zeros((len(sizes), len(sizes)), np.int64)  # In the upper triangle.

    def solve(self, tol: float, max_steps: NDArray, resources: Resources, max_threads: int) -> None:
        """Run SMO on each pair (a, b), for at most ``max_steps[a, b]`` steps."""
        from skteach._svm.compiled.smo import PADDING, solve_pairs

        kernel, bounds, sizes, n_classes = self.kernel, self.bounds, self.sizes, len(self.sizes)
        class_points = [
            self.points[bounds[label] : bounds[label + 1]] for label in range(n_classes)
        ]
        block_bounds = np.append(0, (sizes**2).cumsum())
        blocks = np.empty(block_bounds[-1])
        diagonal = np.empty(bounds[-1])
        dtype = np.float32 if kernel.fits_float32(self.points) else np.float64
        # Class c has the samples from bounds[c], and its matrix in `blocks` from block_bounds[c].
        classes = bounds, block_bounds, blocks, self.C, diagonal
        results = self.alphas, self.outputs, self.n_steps

        def fill_block(label: int) -> None:
            block = kernel(class_points[label], class_points[label], blocks[block_bounds[label] :])
            diagonal[bounds[label] : bounds[label + 1]] = block.diagonal()

        def solve_later_pairs(label: int) -> None:
            # The other classes are taken in groups whose kernel values fit in the CPU cache.
            group_size = max(2 * TILE_SIZE**2 // int(sizes[label] * sizes.max()), 1)
            buffer = np.empty(min(group_size, n_classes) * sizes[label] * sizes.max())
            length = sizes[label] + sizes.max() + PADDING
            # For one pair: its matrix and five more rows, four vectors, and which rows are loaded.
            scratch = (
                np.empty((length + 5) * length, dtype),
                np.empty((4, length)),
                np.empty(length, bool),
            )
            for first in range(label + 1, n_classes, group_size):
                if resources.is_expired:
                    return
                others = np.arange(first, min(first + group_size, n_classes))
                other_points = self.points[bounds[first] : bounds[others[-1] + 1]]
                cross = kernel(other_points, class_points[label], buffer)
                solve_pairs(label, others, cross, classes, results, tol, max_steps[label], scratch)

        resources.threads.map(fill_block, range(n_classes))
        resources.threads.map(solve_later_pairs, range(n_classes - 1), max_threads=max_threads)

    def bound_intercepts(self) -> NDArray:
        """Return the minimum intercept of class a against class b that the KKT conditions allow.

        The intercepts [a, b] and [b, a] sum to zero, so the sum of their bounds is the pair's KKT
        violation. It is NaN for a pair that `solve` has not reached.
        """
        alphas, C, starts, gradients = self.alphas, self.C, self.bounds[:-1], 1 - self.outputs
        # As in `Dual.round_to_bounds`.
        tolerance = np.minimum(RELATIVE_ROUNDING * alphas.max(), C / 2)
        alphas[alphas < tolerance] = 0
        np.copyto(alphas, C, where=alphas > C - tolerance)
        lower = np.maximum.reduceat(np.where(alphas < C, gradients, -np.inf), starts, axis=1)
        upper = np.minimum.reduceat(np.where(alphas > 0, gradients, np.inf), starts, axis=1)
        return np.maximum(lower.T, -upper)
