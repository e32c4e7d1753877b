"""A shortcut for well-separated classes, whose pairs have few support vectors.

Solving each pair costs at least a block of its kernel matrix, however easy the pair is. Instead,
this solves a few candidates from each class, checks all samples against that model, and adds the
worst violators until there are none. A check needs only the support vectors' kernel rows.
"""

import math

import numpy as np
from numpy.typing import NDArray

from skteach._svm.model import SVMSolution
from skteach._svm.solver.one_vs_one import OneVsOneSolver
from skteach._svm.solver.working_set import BLOCK_SIZE

# The number of candidates that a class starts with, and the minimum that it can gain in a round.
N_CANDIDATES = 16
# Screening stops if a larger fraction of a pair's candidates are support vectors, on average.
MAX_SUPPORT_FRACTION = 0.35
# Screening must be this many times cheaper in its first round than solving each pair.
MIN_COST_RATIO = 8


class ScreeningSolver(OneVsOneSolver):
    """Tries screening first, for at most as many kernel entries as solving each pair would take."""

    def solve(self) -> SVMSolution:
        is_cold = self.kernel.is_convex and not self.alphas.any() and self.max_steps == math.inf
        if is_cold and not self.is_native and self._screen():
            return self._build_solution()
        return super().solve()

    def _screen(self) -> bool:
        """Return True if screening has solved every pair. Otherwise no result is stored."""
        sizes, n_samples = self.class_sizes, len(self.labels)
        n_entries_left = np.triu(np.outer(sizes, sizes).clip(max=BLOCK_SIZE**2), 1).sum()
        candidates = np.concatenate(
            [each[:: -(-len(each) // N_CANDIDATES)] for each in self.class_indices]
        )
        if MIN_COST_RATIO * len(candidates) * n_samples > n_entries_left:
            return False
        alphas = np.zeros((len(sizes), len(candidates)))
        while True:
            data = self.X[candidates], self.labels[candidates], self.C[candidates], alphas
            solver = OneVsOneSolver(self.svc, self.kernel, *data, self.resources, self.tol)
            solver.certify = self.certify
            solution, n_terms = solver.solve(), np.count_nonzero(alphas)
            n_vectors = len(solution.model.support)
            n_entries_left -= (n_vectors + n_terms) * n_samples / len(sizes) + len(candidates) ** 2
            is_sparse = n_terms <= MAX_SUPPORT_FRACTION * (len(sizes) - 1) * len(candidates)
            if not (is_sparse and solution.converged and n_entries_left > 0):
                return False
            margins, violators = self._check_samples(solution, candidates)
            if not len(violators):
                break
            candidates = np.append(candidates, violators)
            alphas = np.pad(alphas, [(0, 0), (0, len(violators))])
        if solution.is_essential.sum() > n_vectors:  # An intercept may depend on other samples.
            return False
        self.margins[:, self.class_order] = margins
        self.alphas[:, candidates], self.margins[:, candidates] = alphas, solver.margins
        self.intercepts, self.n_steps = solver.intercepts, solver.n_steps
        self.is_solved = solver.is_solved
        return True

    def _check_samples(self, solution: SVMSolution, candidates: NDArray) -> tuple[NDArray, NDArray]:
        """Return the margins in `class_order`, and each pair's and each class's worst violators.

        A sample counts as a violator if rounding in float32 could hide its violation.
        """
        model, kernel, points = solution.model, self.kernel, self.points
        vectors = points[candidates[model.support]]
        is_candidate = np.isin(points.indices, candidates)
        kernel_error = kernel.bound_error(points)
        vector_error = kernel_error[vectors.indices].max()

        def check_class(label: int) -> tuple[NDArray, NDArray]:
            # Only these vectors matter to this class. Row c of `coef` is for its pair with class c.
            own, others = np.flatnonzero(model.labels == label), np.flatnonzero(model.alphas[label])
            coef = np.zeros((len(model.alphas), len(own) + len(others)), points.dtype)
            coef[:, : len(own)] = model.alphas[:, own]
            coef[model.labels[others], len(own) + np.arange(len(others))] = -model.alphas[
                label, others
            ]
            indices, used = self.class_indices[label], vectors[np.append(own, others)]
            batches = np.array_split(indices, 1 + len(indices) // (4 * kernel.batch_size))
            margins = np.hstack([coef @ kernel(used, points[batch]) for batch in batches])
            margins += model.intercepts[label, :, None]
            margins[label] = np.inf
            errors = np.outer(2 * np.abs(coef).sum(axis=1), kernel_error[indices] + vector_error)
            lowest = np.where(is_candidate[indices], np.inf, margins - errors)
            smallest = lowest.min(axis=0)
            worst = np.union1d(lowest.argmin(axis=1), smallest.argsort()[:N_CANDIDATES])
            return margins, indices[worst[smallest[worst] < 1 - self.tol / 2]]

        results = self.resources.threads.map(check_class, range(len(model.alphas)))
        margins, violators = zip(*results, strict=True)
        return np.hstack(margins), np.concatenate(violators)
