"""The solver for an SVC with any number of classes: one dual problem for each pair of classes."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn import config_context

from skteach._svm.kernels import Kernel
from skteach._svm.model import SVMModel, SVMSolution, read_svc_solution
from skteach._svm.points import Points
from skteach._svm.solver.libsvm import get_libsvm_max_iter, is_small_problem
from skteach._svm.solver.resources import Cluster, Resources
from skteach._svm.solver.small_classes import SmallClassSolver
from skteach._svm.solver.working_set import DualSolution, solve_dual
from skteach._utils.progress import report_step
from skteach._utils.sklearn_private import SVC
from skteach._utils.threads import ThreadPool

# For classes up to this size, `SmallClassSolver` is faster than `solve_dual` on each pair.
MAX_SMALL_CLASS_SIZE = 1000
# A pair of small classes that needs more steps per sample is ill-conditioned, and goes to
# `solve_dual`.
SMO_STEPS_PER_SAMPLE = 30
# libsvm stores the kernel in float32, so its KKT violation in float64 can exceed ``tol``. Users
# compare with ``SVC.fit``, so on a small problem its solution is accepted up to this violation.
MAX_NATIVE_VIOLATION = 0.25
# Concurrent pairs divide the memory into this many parts. It must not depend on the number of
# threads, because the size of a block affects rounding, and so the selected samples.
N_MEMORY_PARTITIONS = 8


class OneVsOneSolver:
    """Solves the problem of ``svc.fit(X, labels)``, where `C` has one value for each sample.

    `labels` are class indices. `alphas` has the initial coefficients, and is updated in place. Its
    entry [c, i], like that of `margins`, is for sample i in the pair of its class and class c.
    `tol`, if given, replaces ``svc.tol``, and the solution is then not certified in float64.
    """

    def __init__(
        self,
        svc: SVC,
        kernel: Kernel,
        X: Any,
        labels: NDArray,
        C: NDArray,
        alphas: NDArray,
        resources: Resources,
        tol: float | None,
    ) -> None:
        # In a native fit, libsvm solves all classes with its own kernel, exactly as ``svc.fit``.
        self.is_native = tol is None and resources.deadline == math.inf and is_small_problem(X)
        if self.is_native and kernel.name == "linear":  # libsvm's intercept is for uncentred X.
            kernel = Kernel.from_estimator(svc, kernel.gamma, X, keep_intercept=True)
        self.svc, self.kernel, self.X, self.labels, self.C = svc, kernel, X, labels, C
        self.certify, self.tol = tol is None, svc.tol if tol is None else tol
        self.max_steps = math.inf if svc.max_iter == -1 else svc.max_iter
        self.class_order, self.class_sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
        self.class_indices = np.split(self.class_order, self.class_sizes.cumsum()[:-1])
        n_classes = len(self.class_sizes)
        self.resources = resources
        pair_bytes = resources.memory_bytes // min(N_MEMORY_PARTITIONS, math.comb(n_classes, 2))
        self.pair_resources = replace(resources, memory_bytes=pair_bytes)
        self.alphas, self.margins = alphas, np.full(alphas.shape, np.inf, np.float32)
        # These three have an entry for each pair, in the upper triangle.
        self.intercepts = np.zeros((n_classes, n_classes))
        self.n_steps = np.zeros((n_classes, n_classes), np.int64)
        self.is_solved = np.zeros((n_classes, n_classes), bool)

    @cached_property
    def points(self) -> Points:
        return self.kernel.prepare_float32_points(self.X)

    def solve(self) -> SVMSolution:
        """Solve all pairs of small classes, then each remaining pair with `solve_dual`."""
        resources, sizes = self.resources, self.class_sizes
        with config_context(skip_parameter_validation=True):
            if len(small := self._find_small_classes()) > 1:
                self._solve_small_classes(small)
            unsolved = np.argwhere(np.triu(~self.is_solved, 1))
            largest_first = np.argsort(-sizes[unsolved].sum(axis=1), kind="stable")
            pairs = unsolved[largest_first].tolist()
            if resources.cluster and len(pairs) > 1:
                self._solve_pairs_on_cluster(pairs, resources.cluster)
            else:
                # More pairs than partitions can run at once if their whole kernel matrices fit.
                n_matrices = resources.memory_bytes / (8 * (2.0 * sizes.max()) ** 2)
                max_threads = max(N_MEMORY_PARTITIONS, n_matrices)
                calls_libsvm = not self.kernel.is_convex
                resources.threads.map(self._solve_pair, pairs, calls_libsvm, max_threads)
            if self.certify and not self.is_native and resources.deadline == math.inf:
                ambiguous = np.argwhere(np.triu(self.is_solved & ~self._find_free_pairs())).tolist()
                resources.threads.map(self._copy_libsvm_intercept, ambiguous, fits_estimators=True)
        return self._build_solution()

    def _find_small_classes(self) -> NDArray:
        """Return the labels of the classes whose float64 kernel matrices fit in memory."""
        if self.is_native:
            return np.arange(len(self.class_sizes))
        # Half of the memory is for all classes' own matrices. Each thread needs five more.
        n_entries = self.resources.memory_bytes // 16
        max_sizes = (
            n_entries // len(self.labels),
            math.isqrt(n_entries // (5 * N_MEMORY_PARTITIONS)),
        )
        return np.flatnonzero(self.class_sizes <= min(MAX_SMALL_CLASS_SIZE, *max_sizes))

    def _solve_small_classes(self, classes: NDArray) -> None:
        """Solve each pair of `classes` or, where libsvm's solution is required, only check that."""
        indices = np.concatenate([self.class_indices[label] for label in classes])
        X, C, sizes = self.X[indices], self.C[indices], self.class_sizes[classes]
        labels, entries = np.repeat(np.arange(len(classes)), sizes), np.ix_(classes, indices)
        points = self.kernel.prepare_points(X)
        solver = SmallClassSolver(self.kernel, points, sizes, C, self.alphas[entries])
        max_steps = np.minimum(
            SMO_STEPS_PER_SAMPLE * (100 + sizes[:, None] + sizes), self.max_steps
        )
        upper, tol = np.triu_indices(len(classes), 1), self.tol
        if uses_libsvm := self.is_native or self._needs_libsvm_start:
            svc = self._make_svc().fit(X, labels, sample_weight=C)
            solver.alphas[:], solver.n_steps[upper], max_steps[:] = 0, svc.n_iter_, 0
            solver.alphas[:, svc.support_], intercepts = read_svc_solution(svc)
            tol = max(tol, MAX_NATIVE_VIOLATION if self.is_native and not svc.fit_status_ else 0)
        solver.solve(float(tol), max_steps.astype(np.int64), self.resources, N_MEMORY_PARTITIONS)
        bounds = solver.bound_intercepts()
        if not (uses_libsvm and self.is_native):
            intercepts = np.nan_to_num(bounds - bounds.T) / 2

        margins = solver.outputs + intercepts.T[:, labels]
        self.alphas[entries] = solver.alphas
        self.margins[entries] = np.where(np.isnan(margins), np.inf, margins)
        pairs = classes[upper[0]], classes[upper[1]]
        self.intercepts[pairs], self.n_steps[pairs] = intercepts[upper], solver.n_steps[upper]
        self.is_solved[pairs] = (bounds + bounds.T)[upper] <= tol

    @property
    def _needs_libsvm_start(self) -> bool:
        """A non-convex problem has many local optima, so start at the one that libsvm finds."""
        return not self.kernel.is_convex and self.resources.deadline == math.inf

    def _solve_pair(self, pair: list[int]) -> None:
        if not self.resources.is_expired:
            indices, arguments = self._build_pair_problem(pair)
            points, resources = self.points[indices], self.pair_resources
            solution = solve_dual(self.kernel, points, self.X, resources=resources, **arguments)
            self._store_solution(pair, solution)

    def _solve_pairs_on_cluster(self, pairs: list[list[int]], cluster: Cluster) -> None:
        common = cluster.X, self.kernel, self.points.dtype, self.pair_resources.memory_bytes
        report_step(refresh=True, pairs_on_cluster=len(pairs))
        tasks = [(*common, *self._build_pair_problem(pair)) for pair in pairs]
        for pair, solution in zip(pairs, cluster.workers.map(_solve_on_worker, tasks), strict=True):
            self._store_solution(pair, solution)

    def _get_pair_samples(self, pair: list[int]) -> tuple[NDArray, NDArray, NDArray]:
        """Return each sample's index, its sign (+1 in the first class), and the other class."""
        first, second = pair
        indices = np.append(self.class_indices[first], self.class_indices[second])
        is_first = self.labels[indices] == first
        return indices, np.where(is_first, 1.0, -1.0), np.where(is_first, second, first)

    def _build_pair_problem(self, pair: list[int]) -> tuple[NDArray, dict[str, Any]]:
        """Return the sample indices of two classes, and their keyword arguments to `solve_dual`."""
        indices, signs, other_labels = self._get_pair_samples(pair)
        C = self.C[indices]
        alphas = self.alphas[other_labels, indices]
        n_steps = self.n_steps[*pair]
        if self._needs_libsvm_start and not n_steps:
            svc = self._make_svc().fit(self.X[indices], signs < 0, sample_weight=C)
            alphas = np.zeros(len(indices))
            alphas[svc.support_] = read_svc_solution(svc)[0].sum(axis=0)
        return indices, {
            "targets": signs,
            "bounds": ((signs * C).clip(max=0), (signs * C).clip(min=0)),
            "initial_coef": signs * alphas,
            "tol": self.tol,
            "max_steps": self.max_steps - n_steps,
            "certify": self.certify,
        }

    def _store_solution(self, pair: list[int], solution: DualSolution) -> None:
        indices, signs, other_labels = self._get_pair_samples(pair)
        self.alphas[other_labels, indices] = np.abs(solution.coef)
        self.margins[other_labels, indices] = signs * solution.decision_values
        self.intercepts[*pair], self.is_solved[*pair] = solution.intercept, solution.converged
        self.n_steps[*pair] += solution.n_steps

    def _find_free_pairs(self) -> NDArray:
        """Return True for each pair that has a free support vector, which fixes its intercept."""
        is_free = (self.alphas > 0) & (self.alphas < self.C)
        has_free = np.array([is_free[:, indices].any(axis=1) for indices in self.class_indices])
        return has_free | has_free.T

    def _copy_libsvm_intercept(self, pair: list[int]) -> None:
        """Choose libsvm's intercept for a pair without a free support vector, if weights differ.

        Every intercept in an interval is then optimal, and libsvm takes the midpoint. But if the
        bounds differ, rounding can leave it a free coefficient, and it takes an end instead. That
        is common with ``class_weight="balanced"`` and a small C.
        """
        indices, signs, other_labels = self._get_pair_samples(pair)
        if np.ptp(C := self.C[indices]) and not self.resources.is_expired:
            svc = self._make_svc().fit(self.X[indices], signs < 0, sample_weight=C)
            first_margin = -svc.decision_function(self.X[indices[:1]])[0]
            shift = first_margin - self.margins[pair[1], indices[0]]
            if not svc.fit_status_:
                self.intercepts[*pair] += shift
                self.margins[other_labels, indices] += signs * shift

    def _make_svc(self) -> SVC:
        """Return an unfitted SVC with ``C=1``, so that ``sample_weight`` sets each sample's C."""
        names = ("kernel", "degree", "coef0", "shrinking", "cache_size")
        params = {name: getattr(self.svc, name) for name in names}
        params["max_iter"] = get_libsvm_max_iter(self.svc, len(self.labels))
        return SVC(gamma=self.kernel.gamma, tol=self.tol, **params)

    def _build_solution(self) -> SVMSolution:
        is_support, margins = self.alphas.max(axis=0) > 0, self.margins.min(axis=0)
        for indices in self.class_indices:  # An early stop can leave a class no support vector.
            is_support[indices[0]] |= not is_support[indices].any()
        support = self.class_order[is_support[self.class_order]]
        pairs = np.triu_indices(len(self.class_sizes), 1)
        converged = bool(self.is_solved[pairs].all())  # If not, no sample is known to be redundant.
        is_essential = is_support | (margins < 1 - self.tol) | (not converged)
        # In a pair with no free support vector, libsvm takes the midpoint of the intercepts that
        # the KKT conditions allow. That depends on the nearest samples outside the margin too.
        for indices, pair_has_free in zip(self.class_indices, self._find_free_pairs(), strict=True):
            entries = np.ix_(~pair_has_free, indices)
            outside = np.where(self.alphas[entries] > 0, np.inf, self.margins[entries])
            is_essential[indices[outside.argmin(axis=1)[outside.min(axis=1) < np.inf]]] = True
        vectors, labels, alphas = self.X[support], self.labels[support], self.alphas[:, support]
        intercepts, break_ties = self.intercepts - self.intercepts.T, self.svc.break_ties
        model = SVMModel(self.kernel, support, vectors, labels, alphas, intercepts, break_ties)
        return SVMSolution(model, is_essential, margins, self.n_steps[pairs], converged)


def _solve_on_worker(
    X: Any, kernel: Kernel, dtype: DTypeLike, memory_bytes: int, indices: NDArray, arguments: dict
) -> DualSolution:
    points = kernel.prepare_points(X, dtype, indices)
    resources = Resources(ThreadPool(), memory_bytes)
    return solve_dual(kernel, points, X, resources=resources, **arguments)
