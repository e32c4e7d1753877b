"""Extending a set of support vectors until a plain refit on it gives the SVM of all samples.

``gamma="scale"``, ``class_weight="balanced"`` and a Pipeline's transformers depend on the training
samples. A sample that is not a support vector changes those, but not the solution. So the set gets
the samples that restore the statistics behind them. Where that is not enough, it grows until the
plain learner agrees with the exact model.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skteach._selection.learners.interface import Learner
from skteach._selection.pool import Pool
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.stopping import Budget
from skteach._svm import statistics
from skteach._svm.conversion.factory import make_problem
from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.kernels import check_matrix
from skteach._svm.model import SVMModel, SVMSolution
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._utils.indexing import take_rows
from skteach._utils.pipelines import apply_transformers, split_pipeline
from skteach._utils.progress import report_phase, report_values
from skteach._utils.warning_filters import suppress_warnings

# Half of the documented 0.1%. The rest is for the tolerance of the solver that refits.
MAX_DISAGREEMENT = 0.0005
# The mean of the classes' own disagreement rates may be this many times as large.
MACRO_FACTOR = 10
# A regression prediction agrees within this fraction of the standard deviation of y.
MAX_REGRESSION_ERROR = 0.005
# After a refit that disagrees, the set grows by this fraction.
GROWTH_FRACTION = 0.4


@suppress_warnings()
@report_phase("Checking the refit")
def extend_for_refit(
    learner: Learner,
    pool: Pool,
    problem: SVMProblem,
    solution: SVMSolution,
    indices: NDArray,
    budget: Budget,
) -> tuple[NDArray, str | None]:
    """Return a mask of `indices` on which the plain learner's fit agrees with `solution`, and None.

    If none is found, the second value is the reason: "max_samples", "max_time" or "nothing_left".
    `problem` has all samples, with resolved parameters. `solution` is that of the pool `indices`,
    which are in input order.
    """
    is_selected, input_indices = solution.is_essential, pool.input_indices[indices]
    refit = _RefitCheck(learner, pool, problem, solution.model, budget)
    terms = statistics.list_parameter_terms(
        split_pipeline(learner.template)[1], problem.X, problem.y
    )
    if not refit.has_same_features(indices[is_selected]):
        X = problem.X
        with_extremes = is_selected | np.isin(input_indices, statistics.find_extreme_samples(X))
        is_selected = with_extremes if with_extremes.sum() <= budget.max_samples else is_selected
        X = X[:, problem.kernel.layout.dense_features].toarray() if sparse.issparse(X) else X
        terms.append(statistics.compute_feature_terms(X))
    if not terms and problem.kernel.is_convex:
        return is_selected, None

    all_terms = np.hstack(terms)[input_indices] if terms else np.empty((len(indices), 0))
    while True:
        # Statistics that need many samples are checked on the way. A check costs half a fit.
        max_size = min(2 * int(is_selected.sum()) + len(indices) // 20, budget.max_samples)
        is_selected = statistics.restore_statistics(all_terms, is_selected, max_size)
        report_values(n_samples=(size := int(is_selected.sum())))
        if size == len(problem.y) or refit.agrees(indices[is_selected]):
            return is_selected, None
        if size == len(indices):
            return is_selected, "nothing_left"
        if budget.is_expired():  # All samples need no check.
            is_allowed = len(indices) == len(problem.y) <= budget.max_samples
            return (np.ones(len(indices), bool), None) if is_allowed else (is_selected, "max_time")
        if size == budget.max_samples:
            return is_selected, "max_samples"
        if size < max_size:
            # The plain learner is most likely to be wrong near the margin. Random samples, which
            # come first in the pool, move every statistic toward that of all samples.
            count = min(1 + int(GROWTH_FRACTION * size), budget.max_samples - size)
            for keys, n_added in (solution.margins, count // 2), (indices, count - count // 2):
                others = np.flatnonzero(~is_selected)
                is_selected[others[np.argsort(keys[others], kind="stable")[:n_added]]] = True


class _RefitCheck:
    """Compares the plain learner's fit on a subset of the pool with the `exact` model."""

    def __init__(
        self, learner: Learner, pool: Pool, problem: SVMProblem, exact: SVMModel, budget: Budget
    ) -> None:
        self.learner, self.pool, self.problem = learner, pool, problem
        self.exact, self.budget = exact, budget

    def has_same_features(self, indices: NDArray) -> bool:
        """Return True if transformers fitted on `indices` give the features of the exact model."""
        if not split_pipeline(self.problem.estimator)[0]:
            return True
        with SuppressLearnerError():
            actual = self._make_problem(indices).X
            expected = self.problem.X[self.pool.input_indices[indices]]
            return actual.shape == expected.shape and not abs(actual - expected).max()
        return False

    def agrees(self, indices: NDArray) -> bool:
        """Return True if the fit on `indices` predicts what the exact model does."""
        if self.budget.is_expired():
            return False
        with SuppressLearnerError():  # For instance, the subset can lack a category.
            pool, subproblem = self.pool, self._make_problem(indices)
            support = np.searchsorted(pool.input_indices[indices], self.exact.support)
            start = replace(self.exact, support=support)
            solution = subproblem.solve(
                self.learner.n_jobs, self.budget.deadline, start, subproblem.svm.tol
            )
            X = pool.X
            if transformers := split_pipeline(subproblem.estimator)[0]:  # They may modify a copy.
                X = apply_transformers(transformers, take_rows(X, np.arange(len(pool.y))))
            predictions = self._predict(solution.model, check_matrix(X))
            is_different = self.problem.find_differences(
                predictions, self._expected, MAX_REGRESSION_ERROR
            )
            rate = is_different.mean()
            if not pool.is_regression:  # A rare class must not be lost within that fraction.
                _, codes, counts = np.unique(
                    self._expected, return_inverse=True, return_counts=True
                )
                rate = max(rate, np.mean(np.bincount(codes, is_different) / counts) / MACRO_FACTOR)
            return solution.converged and rate <= MAX_DISAGREEMENT
        return False

    @cached_property
    def _expected(self) -> NDArray:
        return self._predict(self.exact, self.problem.X)

    def _make_problem(self, indices: NDArray) -> SVMProblem:
        return make_problem(self.learner.template, *self.pool.get_training_set(indices))

    def _predict(self, model: SVMModel, X: Any) -> NDArray:
        function = DecisionFunction(model, allow_float32=True)
        scores = function.compute_scores(X, self.learner.n_jobs)
        return self.problem.convert_scores(scores, function)
