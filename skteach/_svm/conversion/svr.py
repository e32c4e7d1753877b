"""Conversion from and to an ``SVR``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.model import SVMModel, SVMSolution, get_dense_dual_coef
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._svm.solver.libsvm import MIN_C, get_libsvm_max_iter
from skteach._svm.solver.resources import Resources
from skteach._svm.solver.working_set import solve_dual
from skteach._utils.sklearn_private import SVR, write_solution
from skteach._utils.warning_filters import suppress_warnings


class SVRProblem(SVMProblem):
    """Regression with the epsilon-insensitive loss: one dual problem."""

    @property
    def margin_width(self) -> float:
        return self.svm.epsilon

    def _solve(
        self, resources: Resources, start: SVMModel | None, tol: float | None
    ) -> SVMSolution:
        svr, y, C, coef = self.svm, self.y.astype(float), self.weighted_C, np.zeros(len(self.y))
        if not self.kernel.is_convex and resources.deadline == math.inf:
            # A non-convex problem has many local optima. Start at the one that libsvm finds.
            fitted = self._fit_libsvm()
            coef[fitted.support_] = get_dense_dual_coef(fitted)[0]
        elif start is not None:
            coef[start.support] = start.alphas[0] - start.alphas[1]
        coef, intercept, predictions, n_steps, converged = solve_dual(
            self.kernel,
            self.kernel.prepare_float32_points(self.X),
            self.X,
            y,
            (-C, C),
            coef,
            resources,
            tol=svr.tol if tol is None else tol,
            max_steps=math.inf if svr.max_iter == -1 else svr.max_iter,
            certify=tol is None,
            epsilon=svr.epsilon,
        )
        residuals, is_essential = y - predictions, (coef != 0) | (not converged)
        inside, is_free = np.flatnonzero(~is_essential), (coef != 0) & (np.abs(coef) < C)
        if len(inside) and not is_free.any():
            # With no free support vector, libsvm takes the midpoint of the intercepts that the KKT
            # conditions allow. That depends on the extreme residuals inside the epsilon-tube too.
            is_essential[inside[[residuals[inside].argmin(), residuals[inside].argmax()]]] = True
        support = np.flatnonzero(coef)
        vectors = self.X[support]
        model = SVMModel.from_regression(self.kernel, support, vectors, coef[support], intercept)
        return SVMSolution(model, is_essential, -np.abs(residuals), np.array([n_steps]), converged)

    def _fit_libsvm(self) -> SVR:
        names = ("kernel", "degree", "coef0", "tol", "epsilon", "shrinking")
        svr = SVR(gamma=self.kernel.gamma, max_iter=get_libsvm_max_iter(self.svm, len(self.y)))
        svr.set_params(**{name: getattr(self.svm, name) for name in names})
        with suppress_warnings():
            return svr.fit(self.X, self.y, np.maximum(self.weighted_C, MIN_C))

    def _write_solution(self, svm: Any, solution: SVMSolution) -> Callable[[Any], NDArray]:
        # An SVR sorts its support vectors by index, and has the opposite sign to `to_libsvm`.
        (coef, intercepts), order = solution.model.to_libsvm(), np.argsort(svm.support_)
        svm.support_, svm.support_vectors_ = svm.support_[order], svm.support_vectors_[order]
        n_support, coef = np.full(2, len(order)), np.ascontiguousarray(-coef[:, order])
        write_solution(svm, self.kernel.gamma, n_support, coef, -intercepts, 1, solution.n_steps)
        svm.n_iter_ = svm.n_iter_.item()
        return svm.predict

    def convert_scores(self, scores: NDArray, function: DecisionFunction) -> NDArray:
        return scores

    def find_differences(self, actual: NDArray, expected: NDArray, tolerance: float) -> NDArray:
        return np.abs(actual - expected) > tolerance * np.std(self.y) + 10 * self.svm.tol
