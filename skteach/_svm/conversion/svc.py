"""Conversion from and to an ``SVC``."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.class_weight import compute_class_weight

from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.model import SVMModel, SVMSolution
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._svm.solver.libsvm import MIN_C
from skteach._svm.solver.resources import Resources
from skteach._svm.solver.screening import ScreeningSolver
from skteach._utils.sklearn_private import write_solution
from skteach._utils.warning_filters import suppress_warnings


class SVCProblem(SVMProblem):
    """Classification: one dual problem for each pair of classes."""

    margin_width = 1.0

    @cached_property
    def _encoding(self) -> tuple[NDArray, NDArray, NDArray]:
        """The classes, each sample's class index, and the class weights."""
        classes, labels = np.unique(self.y, return_inverse=True)
        if (class_weight := self.svm.class_weight) is None:
            return classes, labels, np.ones(len(classes))
        return classes, labels, compute_class_weight(class_weight, classes=classes, y=self.y)

    def resolve_params(self) -> dict[str, Any]:
        if self.svm.class_weight != "balanced":
            return super().resolve_params()
        classes, _, class_weights = self._encoding
        weights = dict(zip(classes.tolist(), class_weights.tolist(), strict=True))
        if sklearn.__version__.startswith("1.9."):  # It looks up the label "0" as the integer 0.
            for label, weight in list(weights.items()):
                with suppress(ValueError, TypeError):
                    weights.setdefault(int(label), weight)
        return super().resolve_params() | {"class_weight": weights}

    def _solve(
        self, resources: Resources, start: SVMModel | None, tol: float | None
    ) -> SVMSolution:
        classes, labels, class_weights = self._encoding
        alphas = np.zeros((len(classes), len(labels)))
        if start is not None:
            alphas[:, start.support] = start.alphas
        C = np.maximum(self.weighted_C * class_weights[labels], MIN_C)
        solver = ScreeningSolver(self.svm, self.kernel, self.X, labels, C, alphas, resources, tol)
        with suppress_warnings():
            return solver.solve()

    def _clone_svm(self) -> Any:
        return clone(self.svm).set_params(class_weight=None, decision_function_shape="ovo")

    def _write_solution(self, svm: Any, solution: SVMSolution) -> Callable[[Any], NDArray]:
        svm.classes_, _, svm.class_weight_ = self._encoding
        n_support = np.bincount(solution.model.labels, minlength=len(svm.classes_))
        sign = -1 if len(n_support) == 2 else 1  # For two classes, scikit-learn negates libsvm.
        coef, intercepts = solution.model.to_libsvm()
        write_solution(svm, self.kernel.gamma, n_support, coef, intercepts, sign, solution.n_steps)
        return svm.decision_function

    def convert_scores(self, scores: NDArray, function: DecisionFunction) -> NDArray:
        classes, _, _ = self._encoding
        return classes[function.predict_labels(scores)]

    def find_differences(self, actual: NDArray, expected: NDArray, tolerance: float) -> NDArray:
        return actual != expected
